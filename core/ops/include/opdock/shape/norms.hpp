#pragma once

#include <opdock/shape/layout.hpp>

#include <array>

namespace opdock::shape {

/// Checks a norm's parameter, if it is there, and widens it to float32 beside a half input.
template <class T>
void adapt_parameter(const char* name, Operand<T>& parameter, const T& input, ListOf<T> sizes) {
  if (!parameter->defined()) return;
  if (parameter->sizes() != sizes) {
    fail("{} is {} and input is {}; {} must be {}", name, describe_shape(parameter->sizes()),
         describe_shape(input.sizes()), name, describe_shape(sizes));
  }
  const DType wide = is_half(input.dtype()) ? kFloat32 : input.dtype();
  if (parameter->dtype() != wide) require_same_dtype("input", input, name, *parameter);
  parameter.cast(wide);
}

/// The dtype of a norm's statistics.
template <class T>
DType statistics_type(const T& input, const T& weight, const T& bias) {
  if (weight.defined()) return weight.dtype();
  return bias.defined() ? bias.dtype() : input.dtype();
}

template <class T>
Spec<T> layer_norm(const T& input, const DimsOf<T>& normalized_shape, Operand<T>& weight,
                   Operand<T>& bias, double /*eps*/, bool /*cudnn_enable*/ = false) {
  const ListOf<T> sizes = normalized_shape;
  if (sizes.empty() || sizes.size() > input.sizes().size() ||
      input.sizes().last(sizes.size()) != sizes) {
    fail("input is {} and normalized_shape is {}; it must be the input's last sizes",
         describe_shape(input.sizes()), describe_list(sizes));
  }
  adapt_parameter("weight", weight, input, sizes);
  adapt_parameter("bias", bias, input, sizes);
  return {input.sizes(), input.dtype()};
}

template <class T>
std::array<Spec<T>, 3> native_layer_norm(const T& input, const DimsOf<T>& normalized_shape,
                                         Operand<T>& weight, Operand<T>& bias, double eps) {
  const Spec<T> out = layer_norm<T>(input, normalized_shape, weight, bias, eps);
  Spec<T> per_row(input.sizes().first(out.sizes.size() - normalized_shape.size()),
                  statistics_type(input, *weight, *bias));
  per_row.sizes.resize(out.sizes.size(), 1);
  return {out, per_row, per_row};
}

template <class T>
std::array<Spec<T>, 3> batch_norm(const T& input, Operand<T>& weight, Operand<T>& bias,
                                  Operand<T>& running_mean, Operand<T>& running_var,
                                  double /*momentum*/, double /*eps*/) {
  require_rank("input", input, 2, kMaxRank);
  const ListOf<T> channels = input.sizes()[1];
  adapt_parameter("weight", weight, input, channels);
  adapt_parameter("bias", bias, input, channels);
  adapt_parameter("running_mean", running_mean, input, channels);
  adapt_parameter("running_var", running_var, input, channels);
  const Spec<T> unused({0}, running_mean->dtype());
  std::array<Spec<T>, 3> specs{Spec<T>(input.sizes(), input.dtype()), unused, unused};
  if (is_channels_last_like(input)) set_channels_last(specs[0]);
  return specs;
}

}  // namespace opdock::shape
