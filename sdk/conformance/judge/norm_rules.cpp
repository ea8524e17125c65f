#include <cmath>

#include "elements.hpp"
#include "judge/rules.hpp"

namespace opdock::conformance::rules {
namespace {

using Numbers = std::vector<double>;

/// Divides the input's row-major positions into `count` sets, in turns of `run` neighbours.
struct Sets {
  size_t total;
  size_t count;
  size_t run;

  size_t of(size_t position) const { return position / run % count; }
  double members() const { return static_cast<double>(total) / static_cast<double>(count); }
  /// How a sum over a set magnifies a rounding.
  double growth() const { return 1 + (std::sqrt(members()) / 4); }
};

/// Which elements share their statistics, and which share a weight and a bias.
struct Norm {
  Sets statistics;
  Sets parameters;
};

// These two take a call whose input is not empty.
Norm by_channel(const Call& call) {
  const Tensor& input = call.tensor("input");
  const Sets channels{static_cast<size_t>(input.numel()), static_cast<size_t>(input.size(1)),
                      static_cast<size_t>(input.numel() / input.size(0) / input.size(1))};
  return {channels, channels};
}

Norm by_row(const Call& call) {
  const auto total = static_cast<size_t>(call.tensor("input").numel());
  size_t width = 1;
  const IntList normalized = call["normalized_shape"].ints();
  for (const int64_t size : normalized) width *= static_cast<size_t>(size);
  return {{total, total / width, width}, {total, width, 1}};
}

/// An optional parameter's magnitudes.
Numbers parameter(const ValueRef& value, size_t count, double absent) {
  if (value.is_none()) return std::vector(count, absent);
  const Tensor tensor = magnitude_of(value.tensor());
  return {doubles(tensor).begin(), doubles(tensor).end()};
}

Tensor zeros_of(size_t count) {
  const Tensor tensor = allocate_tensor(static_cast<int64_t>(count), kFloat64);
  std::ranges::fill(doubles(tensor), 0);
  return tensor;
}

/// The scales of the result, the mean, the inverse deviation and the variance.
///
/// The mean is a sum, and its error moves every deviation. The variance may lose as many digits as
/// the mean has over the spread, as in Welford's method, but not twice as many, as it does in
/// mean(x^2) - mean(x)^2.
std::vector<Tensor> forward(const Call& call, Norm norm) {
  const Sets sets = norm.statistics;
  const std::span<const double> input = doubles(call.tensor("input"));
  Numbers mean(sets.count);
  Numbers variance(sets.count);
  for (size_t i = 0; i < sets.total; ++i) mean[sets.of(i)] += input[i] / sets.members();
  for (size_t i = 0; i < sets.total; ++i) {
    variance[sets.of(i)] += std::pow(input[i] - mean[sets.of(i)], 2) / sets.members();
  }

  std::vector scales{zeros_of(sets.total), zeros_of(sets.count), zeros_of(sets.count),
                     zeros_of(sets.count)};
  const std::span<double> of_out = doubles(scales[0]);
  const std::span<double> of_mean = doubles(scales[1]);
  const std::span<double> of_rstd = doubles(scales[2]);
  Numbers rstd(sets.count);
  for (size_t s = 0; s < sets.count; ++s) {
    rstd[s] = 1 / std::sqrt(variance[s] + call["eps"].scalar().to_double());
    of_mean[s] = (std::abs(mean[s]) * sets.growth()) + std::sqrt(variance[s]);
    of_rstd[s] = rstd[s] * (sets.growth() + (of_mean[s] * rstd[s]));
    doubles(scales[3])[s] =
        2 * ((variance[s] * sets.growth()) + (of_mean[s] * std::sqrt(variance[s])));
  }
  const Numbers weight = parameter(call["weight"], norm.parameters.count, 1);
  const Numbers bias = parameter(call["bias"], norm.parameters.count, 0);
  for (size_t i = 0; i < sets.total; ++i) {
    const size_t s = sets.of(i);
    const size_t p = norm.parameters.of(i);
    of_out[i] =
        (((of_mean[s] * rstd[s]) + (std::abs(input[i] - mean[s]) * of_rstd[s])) * weight[p]) +
        bias[p];
  }
  return scales;
}

/// A kernel may multiply out `x - mean` in one factor of a term, so that the mean counts in full.
std::vector<Tensor> backward(const Call& call, Norm norm, std::span<const double> mean,
                             const Numbers& rstd, bool own_statistics) {
  const Sets sets = norm.statistics;
  const std::span<const double> input = doubles(call.tensor("input"));
  const Numbers grad = parameter(call["grad_out"], sets.total, 0);
  const Numbers weight = parameter(call["weight"], norm.parameters.count, 1);
  const auto deviation = [&](size_t i) {
    return std::abs(input[i] - mean[sets.of(i)]) * rstd[sets.of(i)];
  };
  const auto in_full = [&](size_t i) {
    return (std::abs(input[i]) + std::abs(mean[sets.of(i)])) * rstd[sets.of(i)];
  };

  std::vector scales{zeros_of(sets.total), zeros_of(norm.parameters.count),
                     zeros_of(norm.parameters.count)};
  struct Means {
    double grad = 0, times_deviation = 0, times_in_full = 0;
  };
  std::vector<Means> means(sets.count);
  for (size_t i = 0; i < sets.total; ++i) {
    const size_t p = norm.parameters.of(i);
    doubles(scales[1])[p] += grad[i] * in_full(i) * norm.parameters.growth();
    doubles(scales[2])[p] += grad[i] * norm.parameters.growth();
    const double share = grad[i] * weight[p] * sets.growth() / sets.members();
    Means& of_set = means[sets.of(i)];
    of_set.grad += share;
    of_set.times_deviation += share * deviation(i);
    of_set.times_in_full += share * in_full(i);
  }
  for (size_t i = 0; i < sets.total; ++i) {
    const Means& of_set = means[sets.of(i)];
    const double through =
        of_set.grad + (in_full(i) * of_set.times_deviation) + (deviation(i) * of_set.times_in_full);
    doubles(scales[0])[i] =
        ((grad[i] * weight[norm.parameters.of(i)]) + (own_statistics ? through : 0)) *
        rstd[sets.of(i)];
  }
  return scales;
}

}  // namespace

// A kernel may fold the statistics into one factor and one addend, so the mean counts in full.
std::vector<Tensor> batch_norm(const Call& call, TensorList /*results*/, DType /*dtype*/) {
  const Call positive = call.with_tensors(magnitude_of);
  for (double& mean : doubles(positive.tensor("running_mean"))) mean = -mean;
  return {positive.run()[0]};
}

std::vector<Tensor> batch_statistics(const Call& call, TensorList results, DType dtype) {
  if (results[0].numel() == 0) return {};
  if (!call["training"].scalar().to_bool()) return batch_norm(call, results, dtype);
  std::vector<Tensor> scales = forward(call, by_channel(call));
  if (results.size() == 3) return scales;
  // An unbiased variance is at most twice the biased one, which its scale allows for.
  scales.insert(scales.begin() + 3, contiguous_copy(scales[1]));
  for (const auto& [result, old] : {std::pair{3, "running_mean"}, {4, "running_var"}}) {
    const std::span<double> scale = doubles(scales[static_cast<size_t>(result)]);
    const std::span<const double> before = doubles(call.tensor(old));
    for (size_t c = 0; c < scale.size(); ++c) scale[c] += std::abs(before[c]);
  }
  return scales;
}

std::vector<Tensor> batch_norm_backward(const Call& call, TensorList /*results*/, DType /*dtype*/) {
  if (call.tensor("input").numel() == 0) return {};
  const bool train = call["train"].scalar().to_bool();
  Numbers rstd = parameter(call[train ? "save_invstd" : "running_var"], 0, 0);
  for (double& x : rstd) x = train ? x : 1 / std::sqrt(x + call["eps"].scalar().to_double());
  return backward(call, by_channel(call),
                  doubles(call.tensor(train ? "save_mean" : "running_mean")), rstd, train);
}

std::vector<Tensor> layer_norm(const Call& call, TensorList results, DType /*dtype*/) {
  if (results[0].numel() == 0) return {};
  return forward(call, by_row(call));
}

std::vector<Tensor> layer_norm_backward(const Call& call, TensorList /*results*/, DType /*dtype*/) {
  if (call.tensor("input").numel() == 0) return {};
  return backward(call, by_row(call), doubles(call.tensor("mean")), parameter(call["rstd"], 0, 0),
                  true);
}

}  // namespace opdock::conformance::rules
