#include "judge/rules.hpp"

#include <cmath>
#include <numeric>

#include "elements.hpp"

namespace opdock::conformance::rules {
namespace {

Tensor magnitude_of(const Tensor& tensor) {
  if (tensor.dtype() != kFloat64) return tensor;
  Tensor result = contiguous_copy(tensor);
  for (double& number : doubles(result)) number = std::abs(number);
  return result;
}

/// The greatest Euclidean length among the rows that are finite.
double longest_row(const Tensor& tensor) {
  const std::span<const double> numbers = doubles(tensor);
  double longest = 0;
  for (auto row = numbers.begin(); row != numbers.end(); row += tensor.size(-1)) {
    const double square = std::inner_product(row, row + tensor.size(-1), row, 0.0);
    if (std::isfinite(square)) longest = std::max(longest, std::sqrt(square));
  }
  return longest;
}

/// An optional parameter's magnitudes.
std::vector<double> parameter(const ValueRef& value, size_t count, double absent) {
  if (value.is_none()) return std::vector(count, absent);
  const Tensor tensor = magnitude_of(value.tensor());
  return {doubles(tensor).begin(), doubles(tensor).end()};
}

}  // namespace

std::vector<Tensor> magnitudes(const Call& call, TensorList /*results*/, DType /*dtype*/) {
  Call positive = call.with_tensors(magnitude_of);
  for (size_t i = 0; i < call.args.size(); ++i) {
    const ValueRef value = call.args[i].ref();
    if (call.op->schema().arguments[i].type == Type::kScalar && value.is_number()) {
      positive.args[i] = Value(ValueRef(std::abs(value.scalar().to_double())));
    }
  }
  return positive.run();
}

// A kernel may fold the statistics into one factor and one addend, so the mean counts in full.
std::vector<Tensor> batch_norm(const Call& call, TensorList /*results*/, DType /*dtype*/) {
  const Call positive = call.with_tensors(magnitude_of);
  for (double& mean : doubles(positive.tensor("running_mean"))) mean = -mean;
  return positive.run();
}

// The mean is a sum, and its error moves every deviation. The variance may lose as many digits as
// the mean has over the spread, as in Welford's method, but not twice as many, as it does in
// mean(x^2) - mean(x)^2.
std::vector<Tensor> layer_norm(const Call& call, TensorList results, DType /*dtype*/) {
  const std::span<const double> input = doubles(call.tensor("input"));
  size_t width = 1;
  const IntList normalized = call["normalized_shape"].ints();
  for (const int64_t size : normalized) width *= static_cast<size_t>(size);
  if (width == 0) return {};
  const auto count = static_cast<double>(width);
  const double growth = 1 + (std::sqrt(count) / 4);
  const std::vector<double> weight = parameter(call["weight"], width, 1);
  const std::vector<double> bias = parameter(call["bias"], width, 0);

  const auto rows = static_cast<int64_t>(input.size() / width);
  std::vector scales{allocate_tensor(results[0].sizes(), kFloat64), allocate_tensor(rows, kFloat64),
                     allocate_tensor(rows, kFloat64)};
  for (size_t r = 0; r * width < input.size(); ++r) {
    const std::span<const double> row = input.subspan(r * width, width);
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / count;
    double variance = 0;
    for (const double x : row) variance += (x - mean) * (x - mean) / count;
    const double rstd = 1 / std::sqrt(variance + call["eps"].scalar().to_double());
    const double of_mean = (std::abs(mean) * growth) + std::sqrt(variance);
    const double of_rstd = rstd * (growth + (of_mean * rstd));
    const std::span<double> of_out = doubles(scales[0]).subspan(r * width, width);
    for (size_t i = 0; i < width; ++i) {
      of_out[i] = (((of_mean * rstd) + (std::abs(row[i] - mean) * of_rstd)) * weight[i]) + bias[i];
    }
    doubles(scales[1])[r] = of_mean;
    doubles(scales[2])[r] = of_rstd;
  }
  return scales;
}

// An error in x - max, which is at most -log p, is a relative error in p.
std::vector<Tensor> softmax(const Call& /*call*/, TensorList results, DType /*dtype*/) {
  const Tensor scale = contiguous_copy(results[0]);
  for (double& p : doubles(scale)) p = p > 0 ? -p * std::log(p) / 2 : 0;
  return {scale};
}

// An error in a score is a relative error in its weight, and the weights of a half type may be
// rounded to it before they meet the values.
std::vector<Tensor> attention(const Call& call, TensorList /*results*/, DType dtype) {
  const Tensor& query = call.tensor("query");
  const double factor = call["scale"].is_none()
                            ? 1 / std::sqrt(std::max(static_cast<double>(query.size(-1)), 1.0))
                            : std::abs(call["scale"].scalar().to_double());
  const double score = factor * longest_row(query) * longest_row(call.tensor("key"));
  const double rounding =
      is_half(dtype) ? Format::of(dtype).epsilon() / Format::of(kFloat32).epsilon() / 4 : 0;

  Call positive = call;
  positive.args[call.position("value")] = magnitude_of(call.tensor("value"));
  const Tensor scale = contiguous_copy(positive.run()[0]);
  for (double& number : doubles(scale)) number *= 4 + score + rounding;
  return {scale};
}

}  // namespace opdock::conformance::rules
