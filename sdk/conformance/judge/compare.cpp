#include "judge/compare.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "judge/errors.hpp"

namespace opdock::conformance {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// What a pointwise operator's input gives to element `i` of the result.
Scalar input_at(const Tensor& input, int64_t i) { return element(input, input.dim() > 0 ? i : 0); }

/// The error that each element of one rounded result may have.
class Bound {
 public:
  Bound(const Subject& subject, const Expected& expected, size_t result, DType dtype,
        const Allowance& allowance)
      : tolerance_(*subject.tolerance),
        pointwise_(subject.pointwise),
        stored_(Format::of(dtype)),
        computed_(Format::of(is_half(dtype) ? kFloat32 : dtype)),
        epsilon_(computed_.epsilon()),
        // In float64 the reference errs as much as the plugin.
        factor_(dtype == kFloat64 ? 2 : 1),
        args_(expected.call.refs()),
        out_(expected.results[result]) {
    tolerance_.ulp += allowance.ulp;
    tolerance_.tiny += allowance.tiny;
    if (is_half(dtype)) narrowing_ = subject.pointwise ? 0.5 : 1;
    if (result < expected.scales.size()) scales_ = doubles(expected.scales[result]);
    if (tolerance_.terms != nullptr) {
      // Roundings wander like the root of their count. A long running sum also drops its smallest
      // terms, always in one direction.
      const auto terms = static_cast<double>(tolerance_.terms({args_, out_, tolerance_.context}));
      growth_ = (std::sqrt(terms) / 4) + (terms / 64);
    }
    // A running sum of equal terms may round in one direction at every step.
    if (!pointwise_) bias_ = 1 + (static_cast<double>(expected.repeats - 1) / 8);
    surely_ = (tolerance_.ulp * epsilon_ + narrowing_ * stored_.epsilon()) / 2;
  }

  double allowed(int64_t i, double wanted) const {
    const double spread = static_cast<double>(scale(i)) + (growth_ * std::abs(wanted));
    const double computing = (tolerance_.ulp * (computed_.spacing(wanted) + (epsilon_ * spread))) +
                             (tolerance_.tiny * computed_.least_normal());
    return (factor_ * bias_ * computing) + (narrowing_ * stored_.spacing(wanted));
  }

  /// The error over what is allowed, so that up to 1 passes.
  double excess(int64_t i, double wanted, double got) const {
    if (same_number(wanted, got)) return 0;
    if (std::abs(got - wanted) < surely_ * std::abs(wanted)) return 0;
    const long double size = scale(i);
    // An intermediate overflows in some sound kernels, and not in others.
    if (std::isfinite(size) && size > computed_.most()) return 0;
    if (std::isinf(wanted) && std::isnan(got) && std::isnan(size)) return 0;
    return error_ratio(wanted, got, stored_, allowed(i, wanted));
  }

 private:
  long double scale(int64_t i) const {
    if (!scales_.empty()) return scales_[static_cast<size_t>(i)];
    if (tolerance_.scale == nullptr) return 0;
    Site site{args_, out_, tolerance_.context};
    for (size_t k = 0; pointwise_ && k < args_.size() && args_[k].type() == Type::kTensor; ++k) {
      site.elements[k] = input_at(args_[k].tensor(), i).to_double();
    }
    return tolerance_.scale(site);
  }

  Tolerance tolerance_;
  bool pointwise_;
  Format stored_;
  Format computed_;
  double epsilon_;
  double factor_;
  std::vector<ValueRef> args_;
  const Tensor& out_;
  std::span<const double> scales_;
  double narrowing_ = 0;  ///< in ulps of a half type
  double growth_ = 0;
  double bias_ = 1;
  double surely_ = 0;  ///< a relative error that passes with no closer look
};

bool same(const Scalar& wanted, const Scalar& got, bool signed_zeros) {
  if (!wanted.is_floating()) return wanted.to_int() == got.to_int();
  const double a = wanted.to_double();
  const double b = got.to_double();
  if (std::isnan(a)) return std::isnan(b);
  return a == b && (!signed_zeros || std::signbit(a) == std::signbit(b));
}

/// ", for self = 1, other = 2"
std::string describe_inputs(const Call& call, int64_t i) {
  std::string text;
  for (size_t k = 0; k < call.args.size(); ++k) {
    const ValueRef value = call.args[k].ref();
    if (value.type() != Type::kTensor) continue;
    text +=
        fmt::format(", {}{} = {}", text.empty() ? "for " : "", call.op->schema().arguments[k].name,
                    describe_number(input_at(value.tensor(), i)));
  }
  return text;
}

std::string compare_result(const Subject& subject, const Expected& expected, size_t result,
                           const Tensor& actual, const Allowance& allowance) {
  const Tensor& wanted = expected.results[result];
  std::optional<Bound> bound;
  if (expected.is_widened && is_floating(actual.dtype())) {
    bound.emplace(subject, expected, result, actual.dtype(), allowance);
  } else if (std::memcmp(wanted.data(), actual.data(),
                         static_cast<size_t>(actual.numel() * element_size(actual.dtype()))) == 0) {
    return {};
  }
  const bool flushes = allowance.flushes && is_floating(actual.dtype());
  const double least = flushes ? Format::of(actual.dtype()).least_normal() : 0;
  Errors errors;
  for (int64_t i = 0; i < actual.numel(); ++i) {
    const Scalar a = element(wanted, i);
    const Scalar b = element(actual, i);
    const bool flushed = flushes && b.to_double() == 0;
    if (flushed && std::abs(a.to_double()) < least) continue;
    if (allowance.misses_zeros && std::isnan(a.to_double()) && std::isinf(b.to_double())) continue;
    double excess = 0;
    if (bound) {
      excess = bound->excess(i, a.to_double(), b.to_double());
    } else if (!same(a, b, !subject.tolerance)) {
      excess = kInfinity;
    }
    errors.add(i, excess);
  }
  if (errors.count == 0) return {};

  const double want = element(wanted, errors.worst).to_double();
  std::optional<double> allowed;
  if (bound) allowed = bound->allowed(errors.worst, want);
  const std::string text = errors.describe(wanted, actual, allowed);
  return subject.pointwise ? text + describe_inputs(expected.call, errors.worst) : text;
}

}  // namespace

std::string compare(const Subject& subject, const Expected& expected, TensorList actual,
                    const Allowance& allowance) {
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i].numel() == 0) continue;
    const Tensor plain = actual[i].is_contiguous() ? actual[i] : contiguous_copy(actual[i]);
    std::string fault = compare_result(subject, expected, i, plain, allowance);
    if (fault.empty()) continue;
    return actual.size() == 1 ? fault : fmt::format("in result {}, {}", i + 1, fault);
  }
  return {};
}

}  // namespace opdock::conformance
