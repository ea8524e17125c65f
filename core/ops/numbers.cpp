#include <opdock/numbers.hpp>
#include <opdock/shape/pointwise.hpp>

#include <cmath>
#include <limits>

namespace opdock {
namespace {

/// The least and the greatest value of a dtype, infinities included.
std::pair<Scalar, Scalar> range_of(DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (is_floating(dtype)) return {-kInfinity, kInfinity};
  if (dtype == kBool) return {false, true};
  if (dtype == kUInt8) return {0, UINT8_MAX};
  const auto most = static_cast<int64_t>(UINT64_MAX >> (65U - to_dlpack(dtype).bits));
  return {-most - 1, most};
}

bool fits(Scalar number, DType dtype) {
  // Models fill half masks with numbers such as -1e9, and mean the infinity that they round to.
  if (dtype == kBool || is_half(dtype)) return true;
  if (number.is_floating()) {
    const double value = number.to_double();
    if (is_floating(dtype)) {
      return !std::isfinite(value) || std::isfinite(number.rounded_to(dtype).to_double());
    }
    if (!(value >= -0x1p63 && value < 0x1p63)) return false;
  }
  if (is_floating(dtype) || dtype == kInt64) return true;
  const auto [least, most] = range_of(dtype);
  // As in ATen, a negative integer wraps into uint8.
  const bool wraps = dtype == kUInt8 && !number.is_floating();
  const auto inside = [&](auto whole) {
    return whole >= (wraps ? -UINT8_MAX : least.to_int()) && whole <= most.to_int();
  };
  return number.is_symbolic() ? inside(number.sym_int()) : inside(number.to_int());
}

}  // namespace

Scalar representable(Scalar number, DType dtype) {
  if (!fits(number, dtype)) fail("{} does not fit in {}", describe(number), dtype);
  return number;
}

void shape::check_bounds(DType dtype, std::optional<Scalar>& min, std::optional<Scalar>& max) {
  if (!min && !max) fail("min and max are both None; give at least one");
  const auto [least, most] = range_of(dtype);
  // No kernel gets a symbolic bound, so it need only be refused when a plain one would be.
  if (min && min->is_symbolic()) {
    if (!is_floating(dtype)) representable(sym_max(min->sym_int(), least.to_int()), dtype);
    min = least;
  }
  if (max && max->is_symbolic()) {
    if (!is_floating(dtype)) representable(sym_min(max->sym_int(), most.to_int()), dtype);
    max = most;
  }
  const auto in_dtype = [&](Scalar number) {
    return (is_floating(dtype) ? number : representable(number, dtype)).rounded_to(dtype);
  };
  min = min && !(min->to_double() < least.to_double()) ? in_dtype(*min) : least;
  max = max && !(max->to_double() > most.to_double()) ? in_dtype(*max) : most;
}

}  // namespace opdock
