#pragma once

#include <opdock/shape/spec.hpp>

namespace opdock::shape {

template <class T>
DType nothing(const T& a, const T& b) {
  require_same_dtype("a", a, "b", b);
  return a.dtype();
}

}  // namespace opdock::shape
