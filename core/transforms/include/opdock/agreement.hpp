#pragma once

#include <opdock/tensor.hpp>

#include <optional>
#include <string>

namespace opdock {

struct Agreement {
  bool agrees = false;
  /// The largest difference. Infinite if shapes or dtypes differ, or a NaN or an infinity has no
  /// like partner.
  double error = 0;
  double allowed = 0;
  /// What differs most, or empty if they agree.
  std::string difference = {};
  /// False if shapes or dtypes differ, so that no element was compared.
  bool comparable = true;
};

/// Floats agree within `tolerance` times the largest finite magnitude in `expected`, and integers
/// if they are equal. The default is 4 epsilons for a half type, and otherwise 1e-4. It calls no
/// backend, so none can judge itself.
OPDOCK_API Agreement compare(const Tensor& actual, const Tensor& expected,
                             std::optional<double> tolerance = {});

}  // namespace opdock
