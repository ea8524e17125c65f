#include <opdock/decompositions.hpp>
#include <opdock/random.hpp>
#include <opdock/shape/factories.hpp>

#include <cmath>
#include <numbers>

namespace opdock {
namespace {

DType random_dtype(std::optional<DType> dtype, const std::optional<Device>& device) {
  shape::require_host(device);
  const DType result = dtype.value_or(kFloat32);
  if (!is_floating(result)) fail("it is not defined for {}; ask for a floating dtype", result);
  return result;
}

/// The bits of a significand. A fraction with no more than these is exact, so never rounds to 1.
int precision_of(DType dtype) {
  if (is_half(dtype)) return dtype == kFloat16 ? 11 : 8;
  return dtype == kFloat32 ? 24 : 53;
}

/// `scale` times a fraction in [0, 1), made of the bits from `lowest` up.
Tensor fraction(const Tensor& bits, int lowest, DType dtype, double scale) {
  const int digits = precision_of(dtype);
  const uint64_t mask = ((uint64_t{1} << digits) - 1) << lowest;
  Tensor result = to(bitwise_and(bits, wrap(mask)), dtype);
  mul_(result, std::ldexp(scale, -digits - lowest));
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

Tensor decompose::rand(SymIntList size, std::optional<DType> dtype,
                       std::optional<Layout> /*layout*/, const std::optional<Device>& device,
                       std::optional<bool> /*pin_memory*/) {
  const DType result = random_dtype(dtype, device);
  return fraction(Generator::current().draw(size), 0, result, 1);
}

// The Box-Muller transform.
Tensor decompose::randn(SymIntList size, std::optional<DType> dtype,
                        std::optional<Layout> /*layout*/, const std::optional<Device>& device,
                        std::optional<bool> /*pin_memory*/) {
  const DType result = random_dtype(dtype, device);
  const DType wide = promote_types(result, kFloat32);
  const Tensor bits = Generator::current().draw(size);
  const Tensor radius = fraction(bits, 0, wide, -1);
  sqrt_(mul_(log_(add_(radius, 1)), -2));
  // One draw has enough bits for two float32 fractions.
  const Tensor angle =
      wide == kFloat32 ? fraction(bits, 32, wide, 2 * std::numbers::pi)
                       : fraction(Generator::current().draw(size), 0, wide, 2 * std::numbers::pi);
  return to(mul_(radius, cos_(angle)), result);
}

}  // namespace opdock
