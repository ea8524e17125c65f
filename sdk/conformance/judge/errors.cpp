#include "judge/errors.hpp"

#include <opdock/describe.hpp>

#include <fmt/format.h>

namespace opdock::conformance {
namespace {

std::string describe_index(const Tensor& tensor, int64_t flat) {
  Dims index(tensor.sizes());
  for (size_t d = index.size(); d-- > 0; flat /= tensor.sizes()[d]) {
    index[d] = flat % tensor.sizes()[d];
  }
  return describe_list(index);
}

}  // namespace

double error_ratio(double wanted, double got, const Format& stored, double allowed) {
  if (same_number(wanted, got)) return 0;
  if (!std::isfinite(wanted) || std::isnan(got)) return HUGE_VAL;
  const double error =
      std::isinf(got) ? stored.most() - (got > 0 ? wanted : -wanted) : std::abs(got - wanted);
  const double ratio = error / allowed;
  return std::isnan(ratio) ? HUGE_VAL : ratio;
}

std::string describe_number(const Scalar& number) {
  return std::isnan(number.to_double()) ? "nan" : describe(number);
}

std::string Errors::describe(const Tensor& wanted, const Tensor& got,
                             std::optional<double> allowed) const {
  const Scalar want = element(wanted, worst);
  std::string text = fmt::format("{} of {} elements are wrong; at {}, expected {}", count,
                                 got.numel(), describe_index(got, worst), describe_number(want));
  if (allowed && std::isfinite(want.to_double())) text += fmt::format(" within {:.2g}", *allowed);
  return text + " but got " + describe_number(element(got, worst));
}

}  // namespace opdock::conformance
