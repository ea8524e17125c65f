#include <opdock/decompositions.hpp>
#include <opdock/shape/symbolic.hpp>
#include <opdock/shape/windows.hpp>

namespace opdock {
namespace {

/// Takes an input with or without its batch dimension.
Tensor convolve(int64_t spatial, const Tensor& input, const Tensor& weight, const Tensor& bias,
                SymIntList stride, SymIntList padding, SymIntList dilation, SymInt groups) {
  shape::require_rank<shape::Symbolic>("input", input, spatial + 1, spatial + 2);
  shape::require_rank<shape::Symbolic>("weight", weight, spatial + 2, spatial + 2);
  const auto batched = [&](const Tensor& batch) {
    return convolution(batch, weight, bias, stride, padding, dilation, false, 0, groups);
  };
  return input.dim() == weight.dim() ? batched(input) : select(batched(unsqueeze(input, 0)), 0, 0);
}

}  // namespace

Tensor decompose::conv1d(const Tensor& input, const Tensor& weight, const Tensor& bias,
                         SymIntList stride, SymIntList padding, SymIntList dilation,
                         SymInt groups) {
  return convolve(1, input, weight, bias, stride, padding, dilation, groups);
}

Tensor decompose::conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias,
                         SymIntList stride, SymIntList padding, SymIntList dilation,
                         SymInt groups) {
  return convolve(2, input, weight, bias, stride, padding, dilation, groups);
}

Tensor decompose::adaptive_avg_pool2d(const Tensor& self, SymIntList output_size) {
  SymDims size(output_size);
  shape::adaptive_pool2d<shape::Symbolic>(self, size);
  if (size[0] == 1 && size[1] == 1) return mean(self, {-2, -1}, true);
  return _adaptive_avg_pool2d(self, size);
}

}  // namespace opdock
