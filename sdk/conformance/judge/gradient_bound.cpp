#include "judge/gradient_bound.hpp"

#include <algorithm>
#include <cmath>

#include "judge/errors.hpp"

namespace opdock::conformance {
namespace {

/// A half type rounds once in each kernel, and float32 and float64 in each step of one.
double relative_error(DType dtype) {
  return (is_half(dtype) ? 4 : 64) * Format::of(dtype).epsilon();
}

Tensor in_float64(const Tensor& tensor) { return converted(contiguous_copy(tensor), kFloat64); }

}  // namespace

GradientBound::GradientBound(const Subject& subject, const Call& call, DType dtype,
                             TensorList wanted)
    : relative_(relative_error(dtype)) {
  for (const ValueRef& arg : call.refs()) {
    if (arg.type() != Type::kTensor || !is_floating(arg.tensor().dtype())) continue;
    relative_ = std::max(relative_, relative_error(arg.tensor().dtype()));
  }
  if (subject.pointwise) return;
  for (const Tensor& gradient : wanted) {
    if (!gradient.defined()) continue;
    const Tensor numbers = in_float64(gradient);
    for (const double number : doubles(numbers)) {
      if (std::isfinite(number)) scale_ = std::max(scale_, std::abs(number));
    }
  }
}

std::string GradientBound::compare(const Tensor& wanted, const Tensor& actual) const {
  const Tensor exact = in_float64(wanted);
  const Tensor got = in_float64(actual);
  const std::span<const double> exacts = doubles(exact);
  const std::span<const double> gots = doubles(got);
  const Format stored = Format::of(actual.dtype());
  const auto allowed = [&](int64_t i) { return relative_ * (std::abs(exacts[i]) + scale_); };
  Errors errors;
  for (int64_t i = 0; i < std::ssize(exacts); ++i) {
    errors.add(i, error_ratio(exacts[i], gots[i], stored, allowed(i)));
  }
  return errors.count == 0 ? "" : errors.describe(exact, got, allowed(errors.worst));
}

}  // namespace opdock::conformance
