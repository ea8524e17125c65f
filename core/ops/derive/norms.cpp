#include <opdock/arithmetic.hpp>
#include <opdock/derive/norms.hpp>
#include <opdock/widened.hpp>

namespace opdock {

std::tuple<Tensor, Tensor> derive::running_statistics(const Tensor& grad, const Tensor& input,
                                                      const Tensor& weight, const Tensor& mean,
                                                      const Tensor& variance, bool training,
                                                      double eps) {
  if (training) return {};
  const auto [unused, by_weight, by_bias] =
      native_batch_norm_backward(grad, input, {}, mean, variance, {}, {}, false, eps, {0, 1, 1});
  const Tensor spread = widened(variance) + eps;
  const Tensor gain = weight.defined() ? widened(weight) : wrap(1);
  return {neg(by_bias * gain / sqrt(spread)), by_weight * gain / spread * -0.5};
}

}  // namespace opdock
