#pragma once

#include <opdock/shape/gradients.hpp>
#include <opdock/shape/layout.hpp>

#include <array>

namespace opdock::shape {

/// The dtype in which a kernel gets a norm's parameters.
template <class T>
DType parameter_type(const T& input) {
  return is_half(input.dtype()) ? kFloat32 : input.dtype();
}

/// An absent parameter passes.
template <class T>
void check_parameter(const char* name, const T& parameter, const T& input, ListOf<T> sizes) {
  if (!parameter.defined()) return;
  if (parameter.sizes() != sizes) {
    fail("{} is {} and input is {}; {} must be {}", name, describe_shape(parameter.sizes()),
         describe_shape(input.sizes()), name, describe_shape(sizes));
  }
  if (parameter.dtype() != parameter_type(input))
    require_same_dtype("input", input, name, parameter);
}

template <class T>
void adapt_parameter(const char* name, Operand<T>& parameter, const T& input, ListOf<T> sizes) {
  check_parameter<T>(name, *parameter, input, sizes);
  if (parameter->defined()) parameter.cast(parameter_type(input));
}

/// The dtype of a norm's statistics.
template <class T>
DType statistics_type(const T& input, const T& weight, const T& bias) {
  if (weight.defined()) return weight.dtype();
  return bias.defined() ? bias.dtype() : input.dtype();
}

template <class T>
void require_last_sizes(const T& input, ListOf<T> sizes) {
  if (sizes.empty() || sizes.size() > input.sizes().size() ||
      input.sizes().last(sizes.size()) != sizes) {
    fail("input is {} and normalized_shape is {}; it must be the input's last sizes",
         describe_shape(input.sizes()), describe_list(sizes));
  }
}

/// The sizes of a layer norm's statistics.
template <class T>
DimsOf<T> one_per_row(const T& input, size_t normalized) {
  DimsOf<T> sizes(input.sizes().first(input.sizes().size() - normalized));
  sizes.resize(input.sizes().size(), 1);
  return sizes;
}

template <class T>
Spec<T> layer_norm(const T& input, const DimsOf<T>& normalized_shape, Operand<T>& weight,
                   Operand<T>& bias, double /*eps*/, bool /*cudnn_enable*/ = false) {
  const ListOf<T> sizes = normalized_shape;
  require_last_sizes(input, sizes);
  adapt_parameter("weight", weight, input, sizes);
  adapt_parameter("bias", bias, input, sizes);
  return {input.sizes(), input.dtype()};
}

template <class T>
std::array<Spec<T>, 3> native_layer_norm(const T& input, const DimsOf<T>& normalized_shape,
                                         Operand<T>& weight, Operand<T>& bias, double eps) {
  const Spec<T> out = layer_norm<T>(input, normalized_shape, weight, bias, eps);
  const Spec<T> per_row(one_per_row(input, normalized_shape.size()),
                        statistics_type(input, *weight, *bias));
  return {out, per_row, per_row};
}

template <class T>
std::array<Spec<T>, 3> layer_norm_backward(const T& grad_out, const T& input,
                                           const DimsOf<T>& normalized_shape, Operand<T>& mean,
                                           Operand<T>& rstd, Operand<T>& weight, const T& bias,
                                           const Dims& output_mask) {
  const ListOf<T> sizes = normalized_shape;
  require_last_sizes(input, sizes);
  const Spec<T> out(input.sizes(), input.dtype());
  require_like_result("grad_out", grad_out, out);
  const DimsOf<T> per_row = one_per_row(input, sizes.size());
  adapt_parameter("mean", mean, input, per_row);
  adapt_parameter("rstd", rstd, input, per_row);
  adapt_parameter("weight", weight, input, sizes);
  check_parameter("bias", bias, input, sizes);
  const auto like = [&](const T& parameter) {
    return Spec<T>(sizes, parameter.defined() ? parameter.dtype() : input.dtype());
  };
  return masked<T>({out, like(*weight), like(bias)}, output_mask);
}

/// A batch norm's first result.
template <class T>
Spec<T> normalized_batch(const T& input, Operand<T>& weight) {
  require_rank("input", input, 2, kMaxRank);
  adapt_parameter("weight", weight, input, input.sizes()[1]);
  Spec<T> spec(input.sizes(), input.dtype());
  if (is_channels_last_like(input)) set_channels_last(spec);
  return spec;
}

template <class T>
std::array<Spec<T>, 3> batch_norm(const T& input, Operand<T>& weight, Operand<T>& bias,
                                  Operand<T>& running_mean, Operand<T>& running_var,
                                  double /*momentum*/, double /*eps*/) {
  const Spec<T> out = normalized_batch(input, weight);
  const ListOf<T> channels = input.sizes()[1];
  adapt_parameter("bias", bias, input, channels);
  adapt_parameter("running_mean", running_mean, input, channels);
  adapt_parameter("running_var", running_var, input, channels);
  const Spec<T> unused = no_result<T>(running_mean->dtype());
  return {out, unused, unused};
}

template <class T>
std::array<Spec<T>, 3> batch_norm_no_stats(const T& input, Operand<T>& weight, Operand<T>& bias,
                                           bool training, double /*momentum*/, double /*eps*/) {
  if (!training) fail("there are no running statistics; give them, or set training");
  const Spec<T> out = normalized_batch(input, weight);
  const ListOf<T> channels = input.sizes()[1];
  adapt_parameter("bias", bias, input, channels);
  const Spec<T> saved(channels, statistics_type(input, *weight, *bias));
  return {out, saved, saved};
}

template <class T>
std::array<Spec<T>, 5> batch_norm_functional(const T& input, Operand<T>& weight, Operand<T>& bias,
                                             Operand<T>& running_mean, Operand<T>& running_var,
                                             bool training, double momentum, double eps) {
  const auto specs = batch_norm<T>(input, weight, bias, running_mean, running_var, momentum, eps);
  const Spec<T> mean(running_mean->sizes(), running_mean->dtype());
  const Spec<T>& saved = training ? mean : specs[1];
  return {specs[0], saved, saved, mean, Spec<T>(running_var->sizes(), running_var->dtype())};
}

template <class T>
std::array<Spec<T>, 3> batch_norm_backward(const T& grad_out, const T& input, Operand<T>& weight,
                                           Operand<T>& running_mean, Operand<T>& running_var,
                                           Operand<T>& save_mean, Operand<T>& save_invstd,
                                           bool train, double /*eps*/, const Dims& output_mask) {
  const Spec<T> out = normalized_batch(input, weight);
  require_like_result("grad_out", grad_out, out);
  const ListOf<T> channels = input.sizes()[1];
  const auto adapt_needed = [&](const char* name, Operand<T>& statistic) {
    if (!statistic->defined()) fail("train is {}, so {} is needed; give it", train, name);
    adapt_parameter(name, statistic, input, channels);
  };
  adapt_needed(train ? "save_mean" : "running_mean", train ? save_mean : running_mean);
  adapt_needed(train ? "save_invstd" : "running_var", train ? save_invstd : running_var);
  const Spec<T> per_channel(channels, weight->defined() ? weight->dtype() : parameter_type(input));
  return masked<T>({out, per_channel, per_channel}, output_mask);
}

}  // namespace opdock::shape
