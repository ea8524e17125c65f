#include <opdock/decompositions.hpp>
#include <opdock/fail.hpp>

namespace opdock {

Tensor decompose::batch_norm(const Tensor& input, const Tensor& weight, const Tensor& bias,
                             const Tensor& running_mean, const Tensor& running_var, bool training,
                             double momentum, double eps, bool /*cudnn_enabled*/) {
  if (running_mean.defined() != running_var.defined()) {
    fail("only one of running_mean and running_var is given; give both or neither");
  }
  if (!running_mean.defined()) {
    return std::get<0>(_native_batch_norm_legit(input, weight, bias, training, momentum, eps));
  }
  if (!training) {
    return std::get<0>(_native_batch_norm_legit_no_training(input, weight, bias, running_mean,
                                                            running_var, momentum, eps));
  }
  // The kernel is pure, so every mode and trace sees the writes. The new statistics have no
  // gradient.
  const auto [out, mean, invstd, new_mean, new_var] = _native_batch_norm_legit_functional(
      input, weight, bias, running_mean, running_var, true, momentum, eps);
  copy_(running_mean, new_mean);
  copy_(running_var, new_var);
  return out;
}

}  // namespace opdock
