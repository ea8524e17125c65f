// The strides of new tensors. They follow ATen's, because an exported `view` relies on them.
#pragma once

#include <opdock/shape/spec.hpp>

namespace opdock::shape {

/// Strides with no gaps. `order` lists the dimensions, innermost first.
template <class Int>
BasicDims<Int> dense_strides(ListRef<Int> sizes, IntList order) {
  BasicDims<Int> strides(sizes.size(), 1);
  Int next = 1;
  for (const int64_t d : order) {
    strides[static_cast<size_t>(d)] = next;
    next = checked_mul(next, sym_max(sizes[static_cast<size_t>(d)], 1));
  }
  return strides;
}

template <class Int>
void require_stride_each(ListRef<Int> size, ListRef<Int> stride) {
  if (size.size() != stride.size()) {
    fail("size is {} and stride is {}; give one stride for each dimension", describe_list(size),
         describe_list(stride));
  }
}

inline Dims row_major_order(size_t rank) {
  Dims order;
  for (size_t d = rank; d-- > 0;) order.push_back(static_cast<int64_t>(d));
  return order;
}

inline Dims channels_last_order(size_t rank) {
  Dims order = row_major_order(rank);
  order.erase(rank - 2);
  order.insert(0, 1);
  return order;
}

/// Whether an image or a volume is laid out with its channels innermost, gaps or not.
template <class T>
bool is_channels_last_like(const T& tensor) {
  const DecidingLayout<IntOf<T>> layout;
  if ((tensor.dim() != 4 && tensor.dim() != 5) || tensor.numel() == 0) return false;
  const IntOf<T>& channel_step = tensor.strides()[1];
  IntOf<T> least = channel_step;
  for (const int64_t d : channels_last_order(tensor.sizes().size())) {
    // A batch of single elements could be either, and counts as contiguous.
    if (least == 0 || tensor.stride(d) < least || (d == 0 && least == channel_step)) return false;
    least = tensor.stride(d) * tensor.size(d);
  }
  return true;
}

template <class T>
void set_channels_last(Spec<T>& spec) {
  spec.strides = dense_strides(spec.sizes.list(), channels_last_order(spec.sizes.size()));
}

/// Lays `spec` out in the order that the inputs share. They broadcast to its sizes, and an earlier
/// one has the first say.
template <class T>
void follow_layout(Spec<T>& spec, ListRef<const T*> inputs) {
  bool all_contiguous = true;
  for (const T* input : inputs) all_contiguous = all_contiguous && input->is_contiguous();
  if (all_contiguous) return;

  const DecidingLayout<IntOf<T>> layout;
  const auto rank = static_cast<int64_t>(spec.sizes.size());
  const auto stride = [&](const T& input, int64_t d) {
    const int64_t own = d - rank + input.dim();
    return own < 0 || input.size(own) != spec.sizes[d] ? IntOf<T>(0) : input.stride(own);
  };
  // Above 0 if `a` belongs outside `b`, and 0 if no input can tell.
  const auto compare = [&](int64_t a, int64_t b) {
    for (const T* input : inputs) {
      const IntOf<T> first = stride(*input, a);
      const IntOf<T> second = stride(*input, b);
      if (first == 0 || second == 0) continue;
      if (first != second) return first > second ? 1 : -1;
      if (spec.sizes[a] > spec.sizes[b]) return 1;
    }
    return 0;
  };
  Dims order = row_major_order(spec.sizes.size());
  for (size_t next = 1; next < order.size(); ++next) {
    size_t moving = next;
    for (size_t inner = next; inner-- > 0;) {
      const int verdict = compare(order[inner], order[moving]);
      if (verdict < 0) break;
      if (verdict > 0) std::swap(order[inner], order[std::exchange(moving, inner)]);
    }
  }
  spec.strides = dense_strides(spec.sizes.list(), order);
}

/// Any format but kPreserve.
template <class T>
void set_format(Spec<T>& spec, MemoryFormat format) {
  if (format == MemoryFormat::kContiguous) return;
  if (format == MemoryFormat::kPreserve) fail("there is no memory format to preserve; name one");
  const size_t rank = format == MemoryFormat::kChannelsLast ? 4 : 5;
  if (spec.sizes.size() != rank) {
    fail("this channels-last format needs {} dimensions, and the tensor is {}", rank,
         describe_shape(spec.sizes.list()));
  }
  set_channels_last(spec);
}

/// Whether the tensor already has this format, with no gaps.
template <class T>
bool has_format(const T& tensor, MemoryFormat format) {
  if (format == MemoryFormat::kContiguous) return tensor.is_contiguous();
  Spec<T> wanted(tensor.sizes(), tensor.dtype());
  set_format(wanted, format);
  const DecidingLayout<IntOf<T>> layout;
  for (size_t d = 0; d < wanted.sizes.size(); ++d) {
    if (wanted.strides[d] != tensor.strides()[d] && wanted.sizes[d] > 1) return false;
  }
  return true;
}

}  // namespace opdock::shape
