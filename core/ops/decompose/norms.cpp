#include <opdock/arithmetic.hpp>
#include <opdock/decompositions.hpp>
#include <opdock/geometry.hpp>
#include <opdock/shape/norms.hpp>
#include <opdock/thread_state.hpp>
#include <opdock/widened.hpp>

#include <cmath>

#include "results.hpp"

namespace opdock::decompose {
namespace {

using shape::Symbolic;
using Operand = shape::Operand<Symbolic>;
using Triple = std::tuple<Tensor, Tensor, Tensor>;

/// Which elements share their statistics, and which share a weight and a bias. It views the input
/// with a fixed rank, and all its tensors are wide and broadcast to that view.
struct Norm {
  static Norm by_channel(const Tensor& input) {
    const SymIntList sizes = input.sym_sizes();
    const SymInt plane = product_of(sizes.last(sizes.size() - 2));
    return {.sizes = {sizes[0], sizes[1], plane},
            .statistic_sizes = {1, sizes[1], 1},
            .parameter_sizes = {1, sizes[1], 1},
            .within_statistic = {0, 2},
            .within_parameter = {0, 2},
            .members = sizes[0] * plane};
  }

  static Norm by_row(const Tensor& input, SymIntList row) {
    const SymInt rows = product_of(input.sym_sizes().first(input.sym_sizes().size() - row.size()));
    const SymInt width = product_of(input.sym_sizes().last(row.size()));
    return {.sizes = {rows, width},
            .statistic_sizes = {rows, 1},
            .parameter_sizes = {1, width},
            .within_statistic = {1},
            .within_parameter = {0},
            .members = width};
  }

  Tensor elements(const Tensor& given) const { return opdock::reshape(widened(given), sizes); }
  Tensor statistic(const Tensor& given) const {
    return opdock::reshape(widened(given), statistic_sizes);
  }
  Tensor weighted(const Tensor& values, const Tensor& weight) const {
    return weight.defined() ? values * opdock::reshape(widened(weight), parameter_sizes) : values;
  }
  Tensor biased(const Tensor& values, const Tensor& bias) const {
    return bias.defined() ? values + opdock::reshape(widened(bias), parameter_sizes) : values;
  }
  Tensor total(const Tensor& values) const { return opdock::sum(values, within_statistic, true); }
  /// Over no elements, it is 0.
  Tensor average(const Tensor& values) const { return total(values) / sym_max(members, 1); }

  SymDims sizes;
  SymDims statistic_sizes;
  SymDims parameter_sizes;
  Dims within_statistic;
  Dims within_parameter;
  SymInt members;  ///< of one statistic
};

Tensor inverse_root(const Tensor& variance, double eps) { return 1 / sqrt(variance + eps); }

/// Two passes, since mean(x^2) - mean(x)^2 loses the digits of a small spread.
struct Moments {
  Moments(const Norm& norm, const Tensor& x)
      : mean(norm.average(x)), deviations(x - mean), squares(norm.total(deviations * deviations)) {}

  Tensor mean;
  Tensor deviations;
  Tensor squares;  ///< the sum of the deviations' squares
};

/// A batch norm's first result, with given statistics.
Tensor normalized_by(const Tensor& input, const Tensor& weight, const Tensor& bias,
                     const Tensor& mean, const Tensor& variance, double eps) {
  const Norm norm = Norm::by_channel(input);
  const Tensor factor = norm.weighted(inverse_root(norm.statistic(variance), eps), weight);
  return norm.biased((norm.elements(input) - norm.statistic(mean)) * factor, bias);
}

/// Its first three, with the batch's own.
Triple normalized_by(const Norm& norm, const Moments& own, const Tensor& weight, const Tensor& bias,
                     double eps, std::span<const Promise> promises) {
  Tensor invstd = inverse_root(own.squares / norm.members, eps);
  invstd = norm.members == 0 ? zeros_like(invstd) : where(ne(invstd, HUGE_VAL), invstd, 0);
  const Tensor out = norm.biased(own.deviations * norm.weighted(invstd, weight), bias);
  return {as_promised(promises[0], out), as_promised(promises[1], own.mean),
          as_promised(promises[2], invstd)};
}

/// Keeps the values of saved statistics, and makes them the functions of `x` that they are. Without
/// that, a second derivative would be wrong.
void tie_to_input(const Norm& norm, const Tensor& x, Tensor& mean, Tensor& rstd) {
  const auto change_in = [](const Tensor& value) { return value - detach(value); };
  mean = mean + change_in(norm.average(x));
  const Tensor deviations = x - mean;
  rstd = rstd / sqrt((rstd * change_in(norm.average(deviations * deviations)) * rstd) + 1);
}

/// `own_statistics` says that they came from the input, so that the gradient passes through them.
Triple gradients(const Norm& norm, const Tensor& grad_out, const Tensor& input, Tensor mean,
                 Tensor rstd, const Tensor& weight, bool own_statistics, IntList wanted,
                 std::span<const Promise> promises) {
  const Tensor grad = norm.elements(grad_out);
  if (own_statistics) {  // autograd takes no gradient back through a norm's other results
    mean = detach(mean);
    rstd = detach(rstd);
  }
  Tensor standard;
  if (wanted[1] != 0 || (wanted[0] != 0 && own_statistics)) {
    const Tensor x = norm.elements(input);
    if (own_statistics && active_keys(x.keys()).has(Key::kAutograd)) {
      tie_to_input(norm, x, mean, rstd);
    }
    standard = (x - mean) * rstd;
  }
  Tensor of_input;
  Tensor of_weight;
  Tensor of_bias;
  if (wanted[0] != 0) {
    Tensor terms = norm.weighted(grad, weight);
    if (own_statistics) {
      terms = terms - (norm.average(terms) + standard * norm.average(terms * standard));
    }
    of_input = terms * rstd;
  }
  if (wanted[1] != 0) of_weight = opdock::sum(grad * standard, norm.within_parameter);
  if (wanted[2] != 0) of_bias = opdock::sum(grad, norm.within_parameter);
  return {as_promised(promises[0], of_input), as_promised(promises[1], of_weight),
          as_promised(promises[2], of_bias)};
}

/// The rules take their adapted arguments by reference.
template <size_t N>
std::array<Operand, N> operands(const Tensor (&tensors)[N]) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return std::array<Operand, N>{Operand(tensors[I])...};
  }(std::make_index_sequence<N>());
}

}  // namespace

Triple _native_batch_norm_legit_no_training(const Tensor& input, const Tensor& weight,
                                            const Tensor& bias, const Tensor& running_mean,
                                            const Tensor& running_var, double momentum,
                                            double eps) {
  auto [w, b, m, v] = operands({weight, bias, running_mean, running_var});
  const auto promises = shape::batch_norm<Symbolic>(input, w, b, m, v, momentum, eps);
  const Tensor out = normalized_by(input, weight, bias, running_mean, running_var, eps);
  return {as_promised(promises[0], out), as_promised(promises[1], {}),
          as_promised(promises[2], {})};
}

Triple _native_batch_norm_legit_no_stats(const Tensor& input, const Tensor& weight,
                                         const Tensor& bias, bool training, double momentum,
                                         double eps) {
  auto [w, b] = operands({weight, bias});
  const auto promises = shape::batch_norm_no_stats<Symbolic>(input, w, b, training, momentum, eps);
  const Norm norm = Norm::by_channel(input);
  return normalized_by(norm, Moments(norm, norm.elements(input)), weight, bias, eps, promises);
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> _native_batch_norm_legit_functional(
    const Tensor& input, const Tensor& weight, const Tensor& bias, const Tensor& running_mean,
    const Tensor& running_var, bool training, double momentum, double eps) {
  auto [w, b, m, v] = operands({weight, bias, running_mean, running_var});
  const auto promises =
      shape::batch_norm_functional<Symbolic>(input, w, b, m, v, training, momentum, eps);
  const auto unmoved = [&] {
    return std::tuple(as_promised(promises[3], clone(running_mean)),
                      as_promised(promises[4], clone(running_var)));
  };
  if (!training) {
    const Tensor out = normalized_by(input, weight, bias, running_mean, running_var, eps);
    return std::tuple_cat(Triple(as_promised(promises[0], out), as_promised(promises[1], {}),
                                 as_promised(promises[2], {})),
                          unmoved());
  }
  const Norm norm = Norm::by_channel(input);
  const Moments own(norm, norm.elements(input));
  const Triple results = normalized_by(norm, own, weight, bias, eps, promises);
  if (norm.members == 0) return std::tuple_cat(results, unmoved());
  const auto moved = [&](const Promise& promise, const Tensor& running, const Tensor& target) {
    return as_promised(promise, add(norm.statistic(running) * (1 - momentum), target, momentum));
  };
  return std::tuple_cat(
      results, std::tuple(moved(promises[3], running_mean, own.mean),
                          moved(promises[4], running_var, own.squares / (norm.members - 1))));
}

Triple native_batch_norm_backward(const Tensor& grad_out, const Tensor& input, const Tensor& weight,
                                  const Tensor& running_mean, const Tensor& running_var,
                                  const Tensor& save_mean, const Tensor& save_invstd, bool train,
                                  double eps, IntList output_mask) {
  auto [w, m, v, saved_m, saved_r] =
      operands({weight, running_mean, running_var, save_mean, save_invstd});
  const auto promises = shape::batch_norm_backward<Symbolic>(grad_out, input, w, m, v, saved_m,
                                                             saved_r, train, eps, output_mask);
  const Norm norm = Norm::by_channel(input);
  return gradients(
      norm, grad_out, input, norm.statistic(train ? save_mean : running_mean),
      train ? norm.statistic(save_invstd) : inverse_root(norm.statistic(running_var), eps), weight,
      train, output_mask, promises);
}

Triple native_layer_norm(const Tensor& input, SymIntList normalized_shape, const Tensor& weight,
                         const Tensor& bias, double eps) {
  auto [w, b] = operands({weight, bias});
  const auto promises =
      shape::native_layer_norm<Symbolic>(input, SymDims(normalized_shape), w, b, eps);
  const Norm norm = Norm::by_row(input, normalized_shape);
  const Moments own(norm, norm.elements(input));
  const Tensor rstd = inverse_root(own.squares / norm.members, eps);
  return {as_promised(promises[0], norm.biased(norm.weighted(own.deviations * rstd, weight), bias)),
          as_promised(promises[1], own.mean), as_promised(promises[2], rstd)};
}

Triple native_layer_norm_backward(const Tensor& grad_out, const Tensor& input,
                                  SymIntList normalized_shape, const Tensor& mean,
                                  const Tensor& rstd, const Tensor& weight, const Tensor& bias,
                                  IntList output_mask) {
  auto [m, r, w] = operands({mean, rstd, weight});
  const auto promises = shape::layer_norm_backward<Symbolic>(
      grad_out, input, SymDims(normalized_shape), m, r, w, bias, output_mask);
  const Norm norm = Norm::by_row(input, normalized_shape);
  return gradients(norm, grad_out, input, norm.statistic(mean), norm.statistic(rstd), weight, true,
                   output_mask, promises);
}

Tensor batch_norm(const Tensor& input, const Tensor& weight, const Tensor& bias,
                  const Tensor& running_mean, const Tensor& running_var, bool training,
                  double momentum, double eps, bool /*cudnn_enabled*/) {
  if (running_mean.defined() != running_var.defined()) {
    fail("only one of running_mean and running_var is given; give both or neither");
  }
  if (!running_mean.defined()) {
    return std::get<0>(
        opdock::_native_batch_norm_legit(input, weight, bias, training, momentum, eps));
  }
  if (!training) {
    return std::get<0>(opdock::_native_batch_norm_legit_no_training(
        input, weight, bias, running_mean, running_var, momentum, eps));
  }
  // The kernel is pure, so every mode and trace sees the writes. The new statistics have no
  // gradient.
  const auto [out, mean, invstd, new_mean, new_var] = opdock::_native_batch_norm_legit_functional(
      input, weight, bias, running_mean, running_var, true, momentum, eps);
  copy_(running_mean, new_mean);
  copy_(running_var, new_var);
  return out;
}

}  // namespace opdock::decompose
