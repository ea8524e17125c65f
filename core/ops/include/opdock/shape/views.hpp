#pragma once

#include <opdock/shape/layout.hpp>

#include <algorithm>

namespace opdock::shape {

/// `wanted`, with its -1 worked out, for the elements of `self`.
template <class T>
void resolve_sizes(const T& self, ListOf<T> wanted, DimsOf<T>& sizes) {
  const size_t none = wanted.size();
  size_t open = none;
  IntOf<T> known = 1;
  sizes.append(wanted);
  for (size_t d = 0; d < wanted.size(); ++d) {
    if (wanted[d] >= 0) {
      known = checked_mul(known, wanted[d]);
    } else if (wanted[d] != -1 || std::exchange(open, d) != none) {
      fail("sizes {} may hold one -1 and no other negative size", describe_list(wanted));
    }
  }
  if (open != none ? known == 0 || self.numel() % known != 0 : known != self.numel()) {
    fail("sizes {} do not fit the {} elements of self, which is {}", describe_list(wanted),
         self.numel(), describe_shape(self.sizes()));
  }
  if (open != none) sizes[open] = self.numel() / known;
}

/// The strides that read a strided `self` in row-major order under other sizes. False if there are
/// none.
template <class T>
bool restride(const T& self, ListOf<T> sizes, DimsOf<T>& strides) {
  const DecidingLayout<IntOf<T>> layout;
  strides.resize(sizes.size());
  // Each new dimension takes its elements from a run of evenly spaced ones, innermost first.
  size_t unread = self.sizes().size();
  IntOf<T> left_in_run = 1;
  IntOf<T> step = 1;
  for (size_t d = sizes.size(); d-- > 0;) {
    while (unread > 0 && left_in_run % sizes[d] != 0) {
      const IntOf<T>& size = self.sizes()[--unread];
      if (size == 1) continue;
      if (left_in_run == 1) step = self.strides()[unread];
      if (self.strides()[unread] != step * left_in_run) return false;
      left_in_run = left_in_run * size;
    }
    strides[d] = step;
    step = step * sizes[d];
    left_in_run = left_in_run / sizes[d];
  }
  return true;
}

template <class T>
ViewSpec<T> view(const T& self, ListOf<T> size) {
  ViewSpec<T> spec(self.storage_offset());
  resolve_sizes(self, size, spec.sizes);
  if (!self.is_contiguous() && !restride(self, spec.sizes, spec.strides)) {
    fail("self is {} with strides {}, which cannot be viewed as {}; use reshape",
         describe_shape(self.sizes()), describe_list(self.strides()), describe_list(size));
  }
  return spec;
}

template <class T>
ViewSpec<T> alias(const T& self) {
  return ViewSpec<T>(self);
}

template <class T>
DetachedSpec<T> detach(const T& self) {
  return {ViewSpec<T>(self), self.dtype()};
}

template <class T>
DetachedSpec<T> bitcast(const T& self, DType dtype) {
  // Most bytes are no bool.
  if (dtype != self.dtype() && (dtype == kBool || self.dtype() == kBool ||
                                element_size(dtype) != element_size(self.dtype()))) {
    fail(ErrorCode::kUnsupported,
         "self is {} and cannot be viewed as {}; both must be numbers of one width. Use `to` to "
         "convert it, or `reshape` for other sizes",
         self.dtype(), dtype);
  }
  return {ViewSpec<T>(self), dtype};
}

template <class T>
ViewSpec<T> as_strided(const T& self, ListOf<T> size, ListOf<T> stride,
                       const std::optional<IntOf<T>>& storage_offset) {
  require_stride_each(size, stride);
  ViewSpec<T> spec(storage_offset.value_or(self.storage_offset()));
  spec.sizes.append(size);
  spec.strides.append(stride);
  return spec;
}

template <class T>
ViewSpec<T> transpose(const T& self, int64_t dim0, int64_t dim1) {
  const size_t a = wrap_dim(dim0, self.dim());
  const size_t b = wrap_dim(dim1, self.dim());
  ViewSpec<T> spec(self);
  if (a != b) {
    std::swap(spec.sizes[a], spec.sizes[b]);
    std::swap(spec.strides[a], spec.strides[b]);
  }
  return spec;
}

template <class T>
ViewSpec<T> t(const T& self) {
  require_rank("self", self, 0, 2);
  return transpose<T>(self, 0, -1);
}

template <class T>
ViewSpec<T> permute(const T& self, IntList dims) {
  if (dims.size() != self.sizes().size()) {
    fail("dims is {} and self is {}; list each dimension once", describe_list(dims),
         describe_shape(self.sizes()));
  }
  dim_mask(dims, self.dim());
  ViewSpec<T> spec(self.storage_offset());
  for (const int64_t dim : dims) {
    spec.sizes.push_back(self.size(dim));
    spec.strides.push_back(self.stride(dim));
  }
  return spec;
}

template <class T>
ViewSpec<T> expand(const T& self, ListOf<T> size, bool /*implicit*/) {
  ViewSpec<T> spec(self.storage_offset());
  spec.sizes.append(size);
  spec.strides.resize(size.size(), 0);
  const size_t rank = self.sizes().size();
  for (size_t back = 1; back <= std::min(rank, size.size()); ++back) {
    const IntOf<T>& own = self.sizes()[rank - back];
    const size_t d = size.size() - back;
    if (size[d] == -1) spec.sizes[d] = own;
    const DecidingLayout<IntOf<T>> layout;
    if (spec.sizes[d] == own) spec.strides[d] = self.strides()[rank - back];
  }
  require_expands_to("self", self, spec.sizes);
  return spec;
}

template <class T>
ViewSpec<T> unsqueeze(const T& self, int64_t dim) {
  const size_t at = wrap_dim(dim, self.dim() + 1);
  ViewSpec<T> spec(self);
  spec.strides.insert(
      at, at < spec.sizes.size() ? checked_mul(spec.sizes[at], spec.strides[at]) : IntOf<T>(1));
  spec.sizes.insert(at, 1);
  return spec;
}

template <class T>
ViewSpec<T> squeeze(const T& self, IntList dim) {
  const uint32_t chosen = dim_mask(dim, self.dim());
  ViewSpec<T> spec(self.storage_offset());
  for (size_t d = 0; d < self.sizes().size(); ++d) {
    if (((chosen >> d) & 1U) != 0 && self.sizes()[d] == 1) continue;
    spec.sizes.push_back(self.sizes()[d]);
    spec.strides.push_back(self.strides()[d]);
  }
  return spec;
}

template <class T>
ViewSpec<T> select(const T& self, int64_t dim, const IntOf<T>& index) {
  require_rank("self", self, 1, kMaxRank);
  const size_t d = wrap_dim(dim, self.dim());
  ViewSpec<T> spec(self);
  const IntOf<T> size = spec.sizes[d];
  if (index < -size || index >= size) {
    fail(ErrorCode::kOutOfRange, "index {} is out of range for dimension {}, whose size is {}",
         index, d, size);
  }
  spec.offset = spec.offset + ((index < 0 ? index + size : index) * spec.strides[d]);
  spec.sizes.erase(d);
  spec.strides.erase(d);
  return spec;
}

template <class T>
ViewSpec<T> slice(const T& self, int64_t dim, const std::optional<IntOf<T>>& start,
                  const std::optional<IntOf<T>>& end, const IntOf<T>& step) {
  using Int = IntOf<T>;
  require_rank("self", self, 1, kMaxRank);
  if (step <= 0) fail("step is {}; it must be positive", step);
  const size_t d = wrap_dim(dim, self.dim());
  ViewSpec<T> spec(self);
  const Int size = spec.sizes[d];
  const auto place = [&](const Int& at) { return at < 0 ? sym_max(at + size, 0) : at; };
  const Int first = place(start.value_or(0));
  const Int length = sym_max(sym_min(place(end.value_or(size)), size) - first, 0);
  spec.offset = spec.offset + (sym_min(first, size) * spec.strides[d]);
  spec.sizes[d] = length;
  if (always_equal(step, 1) || always_equal(length, 0)) return spec;
  spec.sizes[d] = ((length - 1) / step) + 1;
  const DecidingLayout<Int> layout;
  if (spec.sizes[d] > 1) spec.strides[d] = spec.strides[d] * step;
  return spec;
}

}  // namespace opdock::shape
