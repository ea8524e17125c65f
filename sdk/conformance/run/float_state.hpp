#pragma once

#include <cfenv>
#include <limits>
#include <string_view>

namespace opdock::conformance {

/// How this thread's arithmetic departs from the default, which is then restored. Empty if it does
/// not.
inline std::string_view repair_float_state() {
  const volatile float least = std::numeric_limits<float>::min();
  const volatile float subnormal = least / 2;
  std::string_view change;
  if (subnormal * 2 != least) change = "switched on flush-to-zero";
  if (std::fegetround() != FE_TONEAREST) change = "changed the rounding mode";
  if (!change.empty()) std::fesetenv(FE_DFL_ENV);
  return change;
}

}  // namespace opdock::conformance
