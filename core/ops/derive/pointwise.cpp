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

/// An operand of the call whose gradient is `grad`, in the dtype that the formula computes in.
Tensor like(const Tensor& grad, const Tensor& operand) {
  return to(operand, promote_types(grad.dtype(), kFloat32));
}

}  // namespace

Tensor derive::clamp(const Tensor& grad, const Tensor& self, const std::optional<Scalar>& min,
                     const std::optional<Scalar>& max) {
  if (!max) return where(gt(self, *min), grad, 0);
  if (!min) return where(lt(self, *max), grad, 0);
  return where(bitwise_and(gt(self, *min), lt(self, *max)), grad, 0);
}

Tensor derive::fmod_other(const Tensor& grad, const Tensor& self, const Tensor& other) {
  const Tensor quotient = like(grad, self) / like(grad, other);
  return widened(grad) * where(lt(quotient, 0), floor(neg(quotient)), neg(floor(quotient)));
}

Tensor derive::erf(const Tensor& grad, const Tensor& self) {
  const Tensor x = like(grad, self);
  return widened(grad) * (exp(neg(x * x)) * (2 * std::numbers::inv_sqrtpi));
}

Tensor derive::pow_base(const Tensor& grad, const Tensor& self, const Tensor& exponent) {
  const Tensor y = like(grad, exponent);
  return where(ne(y, 0), widened(grad) * (y * pow(like(grad, self), y - 1)), 0);
}

Tensor derive::pow_exponent(const Tensor& grad, const Tensor& self, const Tensor& exponent) {
  const Tensor x = like(grad, self);
  const Tensor y = like(grad, exponent);
  // A base of 1 gives zero too, and keeps the second derivative finite.
  const Tensor base = where(bitwise_and(eq(x, 0), ge(y, 0)), wrap(1), x);
  return widened(grad) * (pow(base, y) * log(base));
}

Tensor derive::over_squared_radius(const Tensor& grad, const Tensor& a, const Tensor& b) {
  const Tensor x = like(grad, a);
  const Tensor y = like(grad, b);
  const Tensor square = x * x + y * y;
  return widened(grad) * where(ne(square, 0), x / square, 0);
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
