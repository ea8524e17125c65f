#pragma once

#include <opdock/ops.hpp>

namespace opdock::derive {

/// For the running mean and variance, which a batch norm's result depends on unless it is training.
std::tuple<Tensor, Tensor> running_statistics(const Tensor& grad, const Tensor& input,
                                              const Tensor& weight, const Tensor& mean,
                                              const Tensor& variance, bool training, double eps);

}  // namespace opdock::derive
