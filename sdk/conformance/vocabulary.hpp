// The names that the generated table, and so a schema's expressions, can use.
#pragma once

#include <limits>

#include "cases/draft.hpp"
#include "judge/rules.hpp"

namespace opdock::conformance::vocabulary {

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

inline long double abs(long double x) { return x < 0 ? -x : x; }
inline long double minimum(long double a, long double b) { return b < a ? b : a; }
inline long double maximum(long double a, long double b) { return b > a ? b : a; }

inline int64_t rank(const Dims& run) { return static_cast<int64_t>(run.size()); }

inline Dims sizes_of(int64_t size) { return {size}; }
inline Dims sizes_of(const Dims& run) { return run; }

inline Dims joined(std::initializer_list<Dims> parts) {
  Dims sizes;
  for (const Dims& part : parts) sizes.append(part);
  return sizes;
}

}  // namespace opdock::conformance::vocabulary
