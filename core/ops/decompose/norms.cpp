#include <opdock/decompositions.hpp>
#include <opdock/fail.hpp>

namespace opdock {

Tensor decompose::batch_norm(const Tensor& input, const Tensor& weight, const Tensor& bias,
                             const Tensor& running_mean, const Tensor& running_var, bool training,
                             double momentum, double eps, bool /*cudnn_enabled*/) {
  if (training) {
    fail(ErrorCode::kUnsupported,
         "training is set; only running statistics are supported, as after model.eval()");
  }
  return std::get<0>(_native_batch_norm_legit_no_training(input, weight, bias, running_mean,
                                                          running_var, momentum, eps));
}

}  // namespace opdock
