// Tensors as the layers see them, and copies for those that a loop cannot take as they are.
#pragma once

#include <opdock/plugin/call.hpp>
#include <opdock/plugin/tensor.hpp>

#include <initializer_list>

namespace opdock::onednn {

using plugin::Call;
using plugin::DType;
using plugin::In;
using plugin::Ints;
using plugin::Out;
using plugin::Scalar;

/// The ways to lay out a tensor with no gaps. Channels-last moves dimension 1 innermost.
enum class Order { kRowMajor, kChannelsLast };

/// Elements under sizes and strides that a kernel may rearrange.
struct View {
  struct Dimension {
    int64_t size;
    int64_t stride;
  };

  void* data;
  DType dtype;
  int rank = 0;
  int64_t sizes[plugin::kMaxRank];
  int64_t strides[plugin::kMaxRank];

  View(In tensor);
  View(const void* first, DType type, std::initializer_list<Dimension> dimensions);

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
  int64_t numel() const;
  /// Whether it is laid out in this order, with no gaps.
  bool is_dense(Order order) const;
  /// The same sizes in this order, over no memory.
  View dense(DType type, Order order) const;
  /// Cuts each dimension with a stride of 0 to one element.
  View without_repeats() const;

  void insert(int at, Dimension dimension);
  void swap(int first, int second);
};

/// The floating dtype that arithmetic on a floating dtype is done in.
constexpr DType widened(DType dtype) { return dtype == plugin::f64 ? plugin::f64 : plugin::f32; }

/// `layout`, which has no gaps, over uninitialised scratch memory.
View in_scratch(const Call& call, View layout);

/// Converts between views of equal sizes. It does nothing if they start at the same address.
void copy(const Call& call, const View& from, const View& to);

/// Sets each element to a number.
void fill(const Call& call, const View& to, double number);

/// `view` if it has this dtype and order, or else a copy that has.
View as_input(const Call& call, const View& view, DType dtype, Order order = Order::kRowMajor);

/// `view` if it has this dtype and order, or else room for a result that `copy` then moves there.
View as_output(const Call& call, const View& view, DType dtype, Order order = Order::kRowMajor);

/// The same as `as_input`, but it keeps strides of 0, so that what is broadcast is not multiplied.
View compact_copy(const Call& call, const View& view, DType dtype, Order order = Order::kRowMajor);

/// The elements of an optional tensor as a row-major array of `dtype`, or null.
inline const void* array_of(const Call& call, In tensor, DType dtype) {
  if (!tensor) return nullptr;
  if (tensor.is_contiguous() && tensor.dtype() == dtype) return tensor.data();
  return as_input(call, tensor, dtype).data;
}

/// Whether a tensor is laid out in this order, with no gaps.
inline bool lies_in(In tensor, Order order) {
  return order == Order::kRowMajor ? tensor.is_contiguous() : View(tensor).is_dense(order);
}

/// Calls `compute(from, to)` with `input` and `out` as arrays of `dtype` in `order`.
template <class Compute>
void on_arrays(const Call& call, In input, Out out, DType dtype, Order order,
               const Compute& compute) {
  if (lies_in(input, order) && lies_in(out, order) && out.dtype() == dtype) [[likely]] {
    compute(input.data(), out.data());
    return;
  }
  const View result = as_output(call, out, dtype, order);
  compute(as_input(call, input, dtype, order).data, result.data);
  copy(call, result, out);
}

/// The order that a batch of images is nearer to.
inline Order order_of(In image) {
  const bool channels_last = !image.is_contiguous() && image.size(1) > 1 && image.stride(1) == 1;
  return channels_last ? Order::kChannelsLast : Order::kRowMajor;
}

}  // namespace opdock::onednn
