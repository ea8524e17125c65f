#pragma once

#include <opdock/shape/spec.hpp>

#include <array>

namespace opdock::shape {

/// One bit for each dimension that a reduction over `dim` covers. An empty list means all.
inline uint32_t reduced_mask(IntList dim, int64_t rank) {
  return dim.empty() ? ~0U : dim_mask(dim, rank);
}

/// Leaves `dim` sorted and counted from the front. None means all.
template <class T>
Spec<T> reduce(const T& self, Dims& dim, bool keepdim, DType dtype) {
  const uint32_t reduced = reduced_mask(dim, self.dim());
  Spec<T> spec(dtype);
  dim.resize(0);
  for (size_t d = 0; d < self.sizes().size(); ++d) {
    if (((reduced >> d) & 1U) == 0) {
      spec.sizes.push_back(self.sizes()[d]);
      continue;
    }
    dim.push_back(static_cast<int64_t>(d));
    if (keepdim) spec.sizes.push_back(1);
  }
  return spec;
}

template <class T>
Spec<T> sum(Operand<T>& self, Dims& dim, bool keepdim, std::optional<DType> dtype) {
  const DType result = dtype.value_or(is_floating(self->dtype()) ? self->dtype() : kInt64);
  self.cast(result);
  return reduce(*self, dim, keepdim, result);
}

template <class T>
Spec<T> mean(Operand<T>& self, Dims& dim, bool keepdim, std::optional<DType> dtype) {
  const DType result = dtype.value_or(self->dtype());
  // Elements that a half type cannot hold may have a mean that it can.
  const bool narrows = is_half(result) && result != self->dtype();
  Spec<T> spec = sum<T>(self, dim, keepdim, narrows ? kFloat32 : result);
  spec.dtype = result;
  spec.via_float32 = narrows;
  return spec;
}

template <class T>
Spec<T> amax(const T& self, Dims& dim, bool keepdim) {
  Spec<T> spec = reduce(self, dim, keepdim, self.dtype());
  for (const int64_t d : dim) {
    if (self.size(d) == 0) fail("dimension {} is empty, so it has no greatest element", d);
  }
  return spec;
}

template <class T>
Spec<T> cumsum(Operand<T>& self, int64_t& dim, std::optional<DType> dtype) {
  dim = static_cast<int64_t>(wrap_dim(dim, self->dim()));
  Spec<T> spec(self->sizes(), dtype.value_or(is_floating(self->dtype()) ? self->dtype() : kInt64));
  self.cast(spec.dtype);
  return spec;
}

template <class T>
Spec<T> argsort(const T& self, int64_t& dim) {
  dim = static_cast<int64_t>(wrap_dim(dim, self.dim()));
  Spec<T> spec(self.sizes(), kInt64);
  spec.computes_in = self.dtype();
  return spec;
}

template <class T>
std::array<Spec<T>, 2> topk(const T& self, const IntOf<T>& k, int64_t& dim, bool /*largest*/,
                            bool /*sorted*/) {
  const size_t along = wrap_dim(dim, self.dim());
  dim = static_cast<int64_t>(along);
  Spec<T> values(self.sizes(), self.dtype());
  if (self.dim() == 0) {
    if (k != 1) fail("k is {}; it must be 1, since self has no dimensions", k);
  } else {
    if (k < 0 || k > self.size(dim)) {
      fail("k is {}; it must be from 0 to {}, the size of dimension {}", k, self.size(dim), dim);
    }
    values.sizes[along] = k;
  }
  return {values, Spec<T>(values.sizes, kInt64)};
}

template <class T>
Spec<T> any(Operand<T>& self, int64_t& dim, bool keepdim) {
  Dims dims{dim};
  Spec<T> spec = reduce(*self, dims, keepdim, self->dtype() == kUInt8 ? kUInt8 : kBool);
  dim = static_cast<int64_t>(wrap_dim(dim, self->dim()));
  self.cast(kBool);
  spec.computes_in = kBool;
  return spec;
}

template <class T>
Spec<T> softmax(Operand<T>& self, int64_t& dim, bool half_to_float) {
  if (half_to_float && !is_half(self->dtype())) {
    fail("half_to_float is set, and self is {}", self->dtype());
  }
  dim = static_cast<int64_t>(wrap_dim(dim, self->dim()));
  Spec<T> spec(self->sizes(), half_to_float ? kFloat32 : self->dtype());
  self.cast(spec.dtype);
  return spec;
}

}  // namespace opdock::shape
