#pragma once

#include <opdock/device.hpp>

#include "table.hpp"

namespace opdock::conformance {

/// What one call may err by beyond its operator's tolerance.
struct Allowance {
  double ulp = 0;
  double tiny = 0;
  bool flushes = false;  ///< a subnormal result may be zero
  /// A difference that should be zero may not be, so that 0 / 0 or 0 * inf comes out infinite.
  bool misses_zeros = false;

  /// For a call that ran as the kernels of `launched`, on a device with these limits.
  static Allowance of(const Operator& op, std::span<const Operator* const> launched,
                      const DeviceInfo& limits);
};

}  // namespace opdock::conformance
