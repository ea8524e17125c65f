// What the rules of backward operators share.
#pragma once

#include <opdock/shape/spec.hpp>

#include <array>

namespace opdock::shape {

/// Checks an argument that has one element for each of the forward operator's `result`.
template <class T>
void require_like_result(const char* name, const T& tensor, const Spec<T>& result) {
  if (tensor.sizes() != result.sizes.list()) {
    fail("{} is {}; it must have the sizes of the forward result, {}", name,
         describe_shape(tensor.sizes()), describe_shape(result.sizes.list()));
  }
  if (tensor.dtype() != result.dtype) {
    fail("{} is {} and the forward result is {}; convert one so that they match", name,
         tensor.dtype(), result.dtype);
  }
}

/// Stands for a result that a call does not give.
template <class T>
Spec<T> no_result(DType dtype) {
  return {{0}, dtype};
}

/// The gradients that `output_mask` asks for.
template <class T>
std::array<Spec<T>, 3> masked(std::array<Spec<T>, 3> specs, const Dims& output_mask) {
  if (output_mask.size() != specs.size()) {
    fail("output_mask is {}; give one bool for each of the 3 results",
         describe_list(output_mask.list()));
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    if (output_mask[i] == 0) specs[i] = no_result<T>(specs[0].dtype);
  }
  return specs;
}

}  // namespace opdock::shape
