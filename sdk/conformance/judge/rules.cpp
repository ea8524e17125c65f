#include "judge/rules.hpp"

#include <cmath>
#include <numeric>

#include "elements.hpp"

namespace opdock::conformance::rules {
namespace {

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

}  // namespace

Tensor magnitude_of(const Tensor& tensor) {
  if (tensor.dtype() != kFloat64) return tensor;
  Tensor result = contiguous_copy(tensor);
  for (double& number : doubles(result)) number = std::abs(number);
  return result;
}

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
