#pragma once

#include <opdock/ops.hpp>

namespace opdock {

/// A half tensor as float32, and any other as it is. A decomposition of several steps widens its
/// inputs with this, so that it rounds once, as a kernel does.
inline Tensor widened(const Tensor& tensor) {
  return tensor.defined() && is_half(tensor.dtype()) ? _to_copy(tensor, kFloat32) : tensor;
}

}  // namespace opdock
