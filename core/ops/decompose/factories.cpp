#include <opdock/decompositions.hpp>
#include <opdock/random.hpp>
#include <opdock/shape/factories.hpp>
#include <opdock/shape/symbolic.hpp>

#include <cmath>
#include <numbers>

namespace opdock {
namespace {

DType random_dtype(std::optional<DType> dtype, const std::optional<Device>& device) {
  shape::require_served(device);
  const DType result = dtype.value_or(kFloat32);
  if (!is_floating(result)) fail("it is not defined for {}; ask for a floating dtype", result);
  return result;
}

/// The bits of a significand. A fraction with no more than these is exact, so never rounds to 1.
int precision_of(DType dtype) {
  if (is_half(dtype)) return dtype == kFloat16 ? 11 : 8;
  return dtype == kFloat32 ? 24 : 53;
}

/// A random whole number of `digits` bits, which must be fewer than 32.
Tensor draw_digits(SymIntList size, int digits, DType dtype) {
  return to(bitwise_and(Generator::current().draw(size), wrap((int64_t{1} << digits) - 1)), dtype);
}

/// `scale` times a random fraction in [0, 1).
Tensor fraction(SymIntList size, DType dtype, double scale) {
  constexpr int kLowDigits = 26;  // float64 takes two words
  const int digits = precision_of(dtype);
  Tensor result = draw_digits(size, dtype == kFloat64 ? kLowDigits : digits, dtype);
  if (dtype == kFloat64)
    add_(result, draw_digits(size, digits - kLowDigits, dtype), 1 << kLowDigits);
  mul_(result, std::ldexp(scale, -digits));
  return result;
}

}  // namespace

Tensor decompose::full(SymIntList size, Scalar fill_value, std::optional<DType> dtype,
                       std::optional<Layout> layout, const std::optional<Device>& device,
                       std::optional<bool> pin_memory) {
  Tensor result = empty(size, dtype.value_or(default_dtype(category(fill_value.dtype()))), layout,
                        device, pin_memory);
  fill_(result, fill_value);
  return result;
}

Tensor decompose::arange_start_step(Scalar start, Scalar end, Scalar step,
                                    std::optional<DType> dtype, std::optional<Layout> layout,
                                    const std::optional<Device>& device,
                                    std::optional<bool> pin_memory) {
  const auto spec =
      shape::arange<shape::Symbolic>(start, end, step, dtype, layout, device, pin_memory);
  // Integers count exactly, where a running sum of floats would drift.
  const Tensor positions = add(cumsum(ones(spec.sizes, kInt64, layout, device), 0), -1);
  const DType wide = is_floating(spec.dtype) ? promote_types(spec.dtype, kFloat32) : kInt64;
  return to(add(wrap(start), to(positions, wide), step), spec.dtype);
}

Tensor decompose::rand(SymIntList size, std::optional<DType> dtype,
                       std::optional<Layout> /*layout*/, const std::optional<Device>& device,
                       std::optional<bool> /*pin_memory*/) {
  const DType result = random_dtype(dtype, device);
  return fraction(size, result, 1);
}

// The Box-Muller transform.
Tensor decompose::randn(SymIntList size, std::optional<DType> dtype,
                        std::optional<Layout> /*layout*/, const std::optional<Device>& device,
                        std::optional<bool> /*pin_memory*/) {
  const DType result = random_dtype(dtype, device);
  const DType wide = promote_types(result, kFloat32);
  const Tensor radius = fraction(size, wide, -1);
  sqrt_(mul_(log_(add_(radius, 1)), -2));
  const Tensor angle = fraction(size, wide, 2 * std::numbers::pi);
  return to(mul_(radius, cos_(angle)), result);
}

}  // namespace opdock
