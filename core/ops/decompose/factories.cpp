#include <opdock/decompositions.hpp>
#include <opdock/random.hpp>
#include <opdock/shape/factories.hpp>

#include <cmath>
#include <mutex>
#include <numbers>

namespace opdock {
namespace {

/// Hands out runs of Philox counters under one key.
class Generator {
 public:
  void seed(uint64_t key) {
    const std::scoped_lock lock(mutex_);
    key_ = key;
    counter_ = 0;
  }

  Tensor draw(IntList size) {
    uint64_t count = 1;
    for (const int64_t length : size) count *= static_cast<uint64_t>(length);
    std::unique_lock lock(mutex_);
    const uint64_t key = key_;
    const uint64_t counter = std::exchange(counter_, counter_ + ((count + 1) / 2));
    lock.unlock();
    return core::random_bits(size, static_cast<int64_t>(key), static_cast<int64_t>(counter));
  }

 private:
  std::mutex mutex_;
  uint64_t key_ = 0;
  uint64_t counter_ = 0;
};

constinit Generator generator;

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

void manual_seed(uint64_t seed) { generator.seed(seed); }

Tensor decompose::full(IntList size, Scalar fill_value, std::optional<DType> dtype,
                       std::optional<Layout> layout, const std::optional<Device>& device,
                       std::optional<bool> pin_memory) {
  Tensor result = empty(size, dtype.value_or(default_dtype(category(fill_value.dtype()))), layout,
                        device, pin_memory);
  fill_(result, fill_value);
  return result;
}

Tensor decompose::rand(IntList size, std::optional<DType> dtype, std::optional<Layout> /*layout*/,
                       const std::optional<Device>& device, std::optional<bool> /*pin_memory*/) {
  const DType result = random_dtype(dtype, device);
  return fraction(generator.draw(size), 0, result, 1);
}

// The Box-Muller transform.
Tensor decompose::randn(IntList size, std::optional<DType> dtype, std::optional<Layout> /*layout*/,
                        const std::optional<Device>& device, std::optional<bool> /*pin_memory*/) {
  const DType result = random_dtype(dtype, device);
  const DType wide = promote_types(result, kFloat32);
  const Tensor bits = generator.draw(size);
  const Tensor radius = fraction(bits, 0, wide, -1);
  sqrt_(mul_(log_(add_(radius, 1)), -2));
  // One draw has enough bits for two float32 fractions.
  const Tensor angle = wide == kFloat32
                           ? fraction(bits, 32, wide, 2 * std::numbers::pi)
                           : fraction(generator.draw(size), 0, wide, 2 * std::numbers::pi);
  return to(mul_(radius, cos_(angle)), result);
}

}  // namespace opdock
