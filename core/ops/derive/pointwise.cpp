#include <opdock/arithmetic.hpp>
#include <opdock/derive/pointwise.hpp>
#include <opdock/widened.hpp>

#include <numbers>

namespace opdock {
namespace {

/// The second derivative of x * sigmoid(u), given the first two of u.
Tensor gated_curvature(const Tensor& x, const Tensor& u, const Tensor& slope, const Tensor& bend) {
  const Tensor gate = sigmoid(u);
  const Tensor rest = sigmoid(neg(u));  // 1 - gate would lose its digits
  return add(x * (bend + slope * slope * (rest - gate)), slope, 2) * gate * rest;
}

}  // namespace

Tensor derive::clamp(const Tensor& grad, const Tensor& self, const std::optional<Scalar>& min,
                     const std::optional<Scalar>& max) {
  if (!max) return where(gt(self, *min), grad, 0);
  if (!min) return where(lt(self, *max), grad, 0);
  return where(bitwise_and(gt(self, *min), lt(self, *max)), grad, 0);
}

Tensor derive::silu_curvature(const Tensor& self) {
  const Tensor x = widened(self);
  return gated_curvature(x, x, wrap(1), wrap(0));
}

Tensor derive::gelu_curvature(const Tensor& self, std::string_view approximate) {
  // Further out the result is zero in float64, and powers of x could overflow.
  constexpr int kLimit = 40;
  const Tensor x = opdock::clamp(widened(self), -kLimit, kLimit);
  const Tensor square = x * x;
  constexpr double kDensity = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  if (approximate == "none") return exp(square * -0.5) * rsub(square, 2 * kDensity, kDensity);
  constexpr double kLinear = 4 * kDensity;
  constexpr double kCubic = 0.044715 * kLinear;
  return gated_curvature(x, x * (square * kCubic + kLinear), square * (3 * kCubic) + kLinear,
                         x * (6 * kCubic));
}

}  // namespace opdock
