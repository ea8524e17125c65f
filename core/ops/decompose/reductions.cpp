#include <opdock/decompositions.hpp>
#include <opdock/derive/reductions.hpp>
#include <opdock/shape/spec.hpp>
#include <opdock/widened.hpp>

namespace opdock {

Tensor decompose::mean_dim(const Tensor& self, OptionalIntList dim, bool keepdim,
                           std::optional<DType> dtype) {
  const DType result = dtype.value_or(self.dtype());
  const Tensor sums = opdock::sum(self, dim, keepdim, promote_types(result, kFloat32));
  return to(div(sums, derive::terms(self.sym_sizes(), dim)), result);
}

// The sum of bools is whether any is true.
Tensor decompose::any_dim(const Tensor& self, int64_t dim, bool keepdim) {
  return to(opdock::sum(self, dim, keepdim, kBool), self.dtype() == kUInt8 ? kUInt8 : kBool);
}

Tensor decompose::softmax_int(const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  return dtype ? opdock::_softmax(to(self, *dtype), dim, false)
               : opdock::_softmax(self, dim, false);
}

Tensor decompose::_softmax_backward_data(const Tensor& grad_output, const Tensor& output,
                                         int64_t dim, DType input_dtype) {
  shape::require_same_dtype("grad_output", grad_output, "output", output);
  if (!is_floating(output.dtype())) fail("it is not defined for {}", output.dtype());
  if (grad_output.sym_sizes() != output.sym_sizes()) {
    fail("grad_output is {} and output is {}; their sizes must match",
         describe_shape(grad_output.sym_sizes()), describe_shape(output.sym_sizes()));
  }
  const Tensor grad = widened(grad_output);
  const Tensor weights = widened(output);
  const Tensor result = mul(weights, sub(grad, sum(mul(grad, weights), dim, true)));
  return opdock::contiguous(to(result, input_dtype));
}

}  // namespace opdock
