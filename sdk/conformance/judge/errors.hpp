// Measuring, counting and describing the wrong elements of a tensor.
#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "elements.hpp"

namespace opdock::conformance {

/// Equal, or both NaN.
inline bool same_number(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// The error over what is allowed, so that up to 1 passes. An infinity that was `stored` counts as
/// the greatest number.
double error_ratio(double wanted, double got, const Format& stored, double allowed);

/// A NaN's sign means nothing, and differs between processors.
std::string describe_number(const Scalar& number);

struct Errors {
  int64_t count = 0;
  int64_t worst = 0;  ///< its row-major position
  double worst_ratio = 1;

  void add(int64_t position, double ratio) {
    count += ratio > 1 ? 1 : 0;
    if (ratio <= worst_ratio) return;
    worst_ratio = ratio;
    worst = position;
  }

  /// For contiguous tensors. `allowed` is the bound of the worst element, if it has one.
  std::string describe(const Tensor& wanted, const Tensor& got,
                       std::optional<double> allowed) const;
};

}  // namespace opdock::conformance
