// Arithmetic on ranges. A bound that overflows becomes a weaker one, so a result always holds every
// value that unbounded integers would give.
#pragma once

#include <opdock/shape_env.hpp>

#include <algorithm>

#include "polynomial.hpp"

namespace opdock::symbolic {

/// Far beyond int64, with room to add two.
inline constexpr __int128_t kEndless = __int128_t{1} << 125U;

constexpr bool is_finite(int64_t bound) { return bound != INT64_MIN && bound != INT64_MAX; }

constexpr __int128_t widen(int64_t bound) {
  if (is_finite(bound)) return bound;
  return bound < 0 ? -kEndless : kEndless;
}

constexpr SizeRange between(__int128_t least, __int128_t most) {
  return {static_cast<int64_t>(std::clamp<__int128_t>(least, INT64_MIN, INT64_MAX - 1)),
          static_cast<int64_t>(std::clamp<__int128_t>(most, INT64_MIN + 1, INT64_MAX))};
}

constexpr SizeRange exactly(int64_t value) { return between(value, value); }

constexpr SizeRange intersect(SizeRange a, SizeRange b) {
  return {std::max(a.least, b.least), std::min(a.most, b.most)};
}

constexpr SizeRange operator+(SizeRange a, SizeRange b) {
  return between(widen(a.least) + widen(b.least), widen(a.most) + widen(b.most));
}

constexpr SizeRange operator*(SizeRange a, SizeRange b) {
  // An endless factor is 2^63 or 2^63 - 1 here, which may give a product that looks finite.
  const auto times = [](int64_t x, int64_t y) {
    const __int128_t product = __int128_t{x} * y;
    return is_finite(x) && is_finite(y) ? product
                                        : std::clamp<__int128_t>(product, -1, 1) * kEndless;
  };
  const auto [least, most] = std::minmax({times(a.least, b.least), times(a.least, b.most),
                                          times(a.most, b.least), times(a.most, b.most)});
  return between(least, most);
}

/// For kMin, kMax, and kFloorDiv or kMod by a `b` that is known to be positive.
constexpr SizeRange range_of(SymOp op, SizeRange a, SizeRange b) {
  if (op == SymOp::kMin) return {std::min(a.least, b.least), std::min(a.most, b.most)};
  if (op == SymOp::kMax) return {std::max(a.least, b.least), std::max(a.most, b.most)};
  if (op == SymOp::kMod) {
    return intersect(between(0, widen(b.most) - 1), {0, a.least >= 0 ? a.most : INT64_MAX});
  }
  const auto divide = [](int64_t bound, int64_t by) {
    return is_finite(bound) ? floor_div(bound, std::max<int64_t>(by, 1)) : bound;
  };
  return {divide(a.least, a.least >= 0 ? b.most : b.least),
          divide(a.most, a.most >= 0 ? b.least : b.most)};
}

}  // namespace opdock::symbolic
