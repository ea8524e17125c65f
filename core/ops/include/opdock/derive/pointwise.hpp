#pragma once

#include <opdock/ops.hpp>

namespace opdock::derive {

/// `tensor` times `factor`, with no call for a factor of 1.
inline Tensor scaled(const Tensor& tensor, const Scalar& factor) {
  return !factor.is_symbolic() && factor.to_double() == 1 ? tensor : mul(tensor, factor);
}

/// Zero at the bounds and for NaN, as in ATen.
Tensor clamp(const Tensor& grad, const Tensor& self, const std::optional<Scalar>& min,
             const std::optional<Scalar>& max);

// These give float32 for a half type.
Tensor fmod_other(const Tensor& grad, const Tensor& self, const Tensor& other);
Tensor erf(const Tensor& grad, const Tensor& self);
/// Zero where the exponent is, as in ATen.
Tensor pow_base(const Tensor& grad, const Tensor& self, const Tensor& exponent);
/// Zero for a base of zero, unless the exponent is negative.
Tensor pow_exponent(const Tensor& grad, const Tensor& self, const Tensor& exponent);
/// `grad * a / (a * a + b * b)`, and zero at the origin.
Tensor over_squared_radius(const Tensor& grad, const Tensor& a, const Tensor& b);

// Second derivatives, in float32 for a half type.
Tensor silu_curvature(const Tensor& self);
Tensor gelu_curvature(const Tensor& self, std::string_view approximate);

}  // namespace opdock::derive
