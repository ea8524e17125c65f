// The activations of pointwise.yaml, and their gradients.
#include <opdock/arithmetic.hpp>
#include <opdock/decompositions.hpp>

#include <numbers>

#include "elementwise.hpp"

namespace opdock {
namespace {

/// The standard normal density at 0.
constexpr double kDensity = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

/// gelu's approximation is x * sigmoid(kGeluLinear * x + kGeluCubic * x^3).
constexpr double kGeluLinear = 4 * kDensity;
constexpr double kGeluCubic = 0.044715 * kGeluLinear;

template <class F>
Tensor unary(const Tensor& self, const F& f) {
  const decompose::Elementwise call({self});
  return call.finish(f(call.operand(self)));
}

template <class F>
Tensor binary(const Tensor& grad, const Tensor& at, const F& f) {
  const decompose::Elementwise call({grad, at});
  return call.finish(f(call.operand(grad), call.operand(at)));
}

/// e^x - 1, where e^x is finite and no less than 1. The logarithm tells whose exponential the
/// rounded one really is, which restores the digits that the difference loses near zero.
Tensor exp_minus_one(const Tensor& x) {
  const Tensor power = exp(x);
  const Tensor flat = eq(power, 1);
  // No branch divides by zero, so that a traced graph has a gradient there.
  return where(flat, x, (power - 1) * (x / where(flat, wrap(1), log(power))));
}

Tensor normal_distribution(const Tensor& x) {
  return add(wrap(0.5), erf(x * (std::numbers::sqrt2 / 2)), 0.5);
}

Tensor gelu_exponent(const Tensor& x, const Tensor& square) {
  return x * add(wrap(kGeluLinear), square, kGeluCubic);
}

/// The slope of x * sigmoid(u), given x * u'.
Tensor gated_slope(const Tensor& u, const Tensor& growth) {
  return sigmoid(u) * (growth * sigmoid(neg(u)) + 1);
}

Tensor ramp(const Tensor& x) { return clamp(x + 3, 0, 6) / 6; }

}  // namespace

Tensor decompose::tanh(const Tensor& self) {
  return unary(self, [](const Tensor& x) {
    constexpr int kSaturated = 20;  // from here on it rounds to 1, in float64 too
    const Tensor sign = where(lt(x, 0), wrap(-1.0), wrap(1.0));
    const Tensor excess = exp_minus_one(opdock::clamp(x * sign, std::nullopt, kSaturated) * 2);
    return excess / (excess + 2) * sign;
  });
}

Tensor decompose::sigmoid(const Tensor& self) {
  return unary(self, [](const Tensor& x) { return 1 / (exp(neg(x)) + 1); });
}

Tensor decompose::silu(const Tensor& self) {
  return unary(self, [](const Tensor& x) { return x * opdock::sigmoid(x); });
}

Tensor decompose::gelu(const Tensor& self, std::string_view approximate) {
  return unary(self, [&](const Tensor& x) {
    return approximate == "none" ? x * normal_distribution(x)
                                 : x * opdock::sigmoid(gelu_exponent(x, x * x));
  });
}

Tensor decompose::hardsigmoid(const Tensor& self) { return unary(self, ramp); }

Tensor decompose::hardswish(const Tensor& self) {
  return unary(self, [](const Tensor& x) { return x * ramp(x); });
}

Tensor decompose::threshold_backward(const Tensor& grad_output, const Tensor& self,
                                     Scalar threshold) {
  return binary(grad_output, self, [&](const Tensor& grad, const Tensor& x) {
    return where(le(x, threshold), wrap(0), grad);
  });
}

Tensor decompose::tanh_backward(const Tensor& grad_output, const Tensor& output) {
  return binary(grad_output, output,
                [](const Tensor& grad, const Tensor& y) { return grad * (1 - y * y); });
}

Tensor decompose::sigmoid_backward(const Tensor& grad_output, const Tensor& output) {
  return binary(grad_output, output,
                [](const Tensor& grad, const Tensor& y) { return grad * ((1 - y) * y); });
}

Tensor decompose::silu_backward(const Tensor& grad_output, const Tensor& self) {
  return binary(grad_output, self,
                [](const Tensor& grad, const Tensor& x) { return grad * gated_slope(x, x); });
}

Tensor decompose::gelu_backward(const Tensor& grad_output, const Tensor& self,
                                std::string_view approximate) {
  return binary(grad_output, self, [&](const Tensor& grad, const Tensor& x) {
    if (approximate == "none") {
      return grad * add(normal_distribution(x), x * exp(x * x * -0.5), kDensity);
    }
    constexpr int kSaturated = 30;  // further out the slope is 0 or 1, and the cube may overflow
    const Tensor near = opdock::clamp(x, -kSaturated, kSaturated);
    const Tensor square = near * near;
    const Tensor growth = near * add(wrap(kGeluLinear), square, 3 * kGeluCubic);
    // x * 0 makes an infinity give NaN, as the definition does.
    return grad * (gated_slope(gelu_exponent(near, square), growth) + x * 0);
  });
}

Tensor decompose::hardsigmoid_backward(const Tensor& grad_output, const Tensor& self) {
  return binary(grad_output, self, [](const Tensor& grad, const Tensor& x) {
    return where(bitwise_and(gt(x, -3), lt(x, 3)), grad / 6, 0);
  });
}

Tensor decompose::hardswish_backward(const Tensor& grad_output, const Tensor& self) {
  return binary(grad_output, self, [](const Tensor& grad, const Tensor& x) {
    return where(le(x, -3), wrap(0), where(ge(x, 3), grad, grad * (x / 3 + 0.5)));
  });
}

}  // namespace opdock
