#pragma once

#include <opdock/tensor.hpp>

#include <string>

namespace opdock {

inline constexpr double kDefaultTolerance = 1e-4;

struct Agreement {
  bool agrees = false;
  /// The largest difference. Infinite if shapes or dtypes differ, or a NaN or an infinity has no
  /// like partner.
  double error = 0;
  double allowed = 0;
  /// What differs most, or empty if they agree.
  std::string difference = {};
};

/// Floats agree within `tolerance` times the largest finite magnitude in `expected`, and integers
/// if they are equal. It calls no backend, so none can judge itself.
OPDOCK_API Agreement compare(const Tensor& actual, const Tensor& expected,
                             double tolerance = kDefaultTolerance);

}  // namespace opdock
