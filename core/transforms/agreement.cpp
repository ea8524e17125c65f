#include <opdock/agreement.hpp>
#include <opdock/describe.hpp>
#include <opdock/device.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace opdock {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double default_tolerance(DType dtype) {
  if (dtype == kBFloat16) return 4 * 0x1p-7;
  return dtype == kFloat16 ? 4 * 0x1p-10 : 1e-4;
}

double distance(Scalar actual, Scalar expected) {
  const double a = actual.to_double();
  const double b = expected.to_double();
  if (!expected.is_floating()) {
    return actual.to_int() == expected.to_int() ? 0 : std::max(std::abs(a - b), 1.0);
  }
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : kInfinity;
}

void advance(Dims& index, IntList sizes) {
  for (size_t d = index.size(); d-- > 0;) {
    if (++index[d] < sizes[d]) return;
    index[d] = 0;
  }
}

}  // namespace

Agreement compare(const Tensor& actual, const Tensor& expected, std::optional<double> tolerance) {
  if (!actual.defined() || !expected.defined() || actual.dtype() != expected.dtype() ||
      actual.sizes() != expected.sizes()) {
    return {false, kInfinity, 0,
            fmt::format("it is {}, and {} was expected", describe(actual), describe(expected)),
            false};
  }
  if (!actual.is_on_host()) return compare(transfer(actual, kHost), expected, tolerance);
  if (!expected.is_on_host()) return compare(actual, transfer(expected, kHost), tolerance);
  const double share = tolerance.value_or(default_tolerance(expected.dtype()));
  Agreement result;
  Dims index(expected.sizes().size(), 0);
  Dims worst;
  for (int64_t i = 0; i < expected.numel(); ++i, advance(index, expected.sizes())) {
    const Scalar wanted = expected.at(index);
    if (wanted.is_floating() && std::isfinite(wanted.to_double())) {
      result.allowed = std::max(result.allowed, share * std::abs(wanted.to_double()));
    }
    if (const double error = distance(actual.at(index), wanted); error > result.error) {
      result.error = error;
      worst = index;
    }
  }
  result.agrees = result.error <= result.allowed && result.error != kInfinity;
  if (!result.agrees) {
    result.difference = fmt::format("element {} is {}, and {} was expected", describe_list(worst),
                                    describe(actual.at(worst)), describe(expected.at(worst)));
  }
  return result;
}

}  // namespace opdock
