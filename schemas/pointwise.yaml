- op: "aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor"
  doc: Sum.
  kind: primitive
  shape: pointwise
  dtypes: [bool, integral, floating]
  check: check_alpha
  definition: x + alpha * y
  variants: [inplace, out]
  derivative: {self: grad, other: "derive::scaled(grad, alpha)"}
  derivative_uses: [mul]
  tolerance: &with_alpha {ulp: 1, scale: "abs(alpha) == 1 ? 0 : abs(alpha * y)"}
  cases:
    - {alpha: 1}
    - {alpha: false, dtypes: bool}
    - {alpha: {any: [-3, 9007199254740993]}, dtypes: integral}
    - {alpha: {any: [-2.7, 0, 0.1, 100001]}, dtypes: floating}

- op: "aten::add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor"
  doc: Sum with a number.
  decompose: add(self, wrap(other), alpha)
  variants: [inplace]

- op: "aten::sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor"
  doc: Difference.
  shape: pointwise
  dtypes: [integral, floating]
  check: check_alpha
  definition: x - alpha * y
  variants: [inplace, out]
  decompose: cpp
  uses: [add.Tensor]
  derivative: {self: grad, other: "neg(derive::scaled(grad, alpha))"}
  derivative_uses: [mul]
  tolerance: *with_alpha
  cases:
    - {alpha: 1}
    - {alpha: {any: [-3, 9007199254740993]}, dtypes: integral}
    - {alpha: {any: [-2.7, 0, 0.1, 100001]}, dtypes: floating}

- op: "aten::sub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor"
  doc: Difference from a number.
  decompose: sub(self, wrap(other), alpha)
  variants: [inplace]

- op: "aten::rsub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor"
  doc: A number less the tensor.
  decompose: sub(wrap(other), self, alpha)

- op: "aten::mul.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: Product.
  kind: primitive
  shape: pointwise
  dtypes: [bool, integral, floating]
  definition: x * y
  variants: [inplace, out]
  derivative: {self: "mul(grad, other)", other: "mul(grad, self)"}
  tolerance: {ulp: 1}

- op: "aten::mul.Scalar(Tensor self, Scalar other) -> Tensor"
  doc: Product with a number.
  decompose: mul(self, wrap(other))
  variants: [inplace]

- op: "aten::div.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: Quotient, with no rounding to an integer.
  kind: primitive
  shape: pointwise_float
  dtypes: [floating]
  definition: x / y
  variants: [inplace, out]
  derivative: {self: "div(grad, other)", other: "neg(mul(grad, div(div(self, other), other)))"}
  tolerance: {ulp: 1}

- op: "aten::div.Scalar(Tensor self, Scalar other) -> Tensor"
  doc: Quotient by a number.
  decompose: div(self, wrap(other))
  variants: [inplace]

- op: "core::div_trunc(Tensor self, Tensor other) -> Tensor"
  doc: >
    The quotient of integers, rounded towards zero. A divisor of 0 gives 0, and the least integer
    over -1 wraps. Neither may trap.
  kind: primitive
  shape: pointwise
  dtypes: [integral]
  definition: "y == 0 ? 0 : x / y"
  variants: [out]

- op: "aten::fmod.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: The exact remainder, with the sign of `self`. For integers, a divisor of 0 gives 0.
  kind: primitive
  shape: pointwise
  dtypes: [integral, floating]
  definition: fmod(x, y)
  variants: [inplace, out: Tensor_out]
  derivative: {self: grad, other: "derive::fmod_other(grad, self, other)"}
  derivative_uses: [mul, div, neg, floor, lt, where]

- op: "aten::floor(Tensor self) -> Tensor"
  doc: The greatest whole number that is at most the element.
  kind: primitive
  shape: pointwise
  dtypes: [integral, floating]
  definition: floor(x)
  variants: [inplace, out]
  derivative: {self: zeros_like(grad)}

- op: "aten::neg(Tensor self) -> Tensor"
  doc: The negative. Integers wrap.
  shape: pointwise
  dtypes: [integral, floating]
  definition: -x
  variants: [inplace, out]
  decompose: mul(self, wrap(-1))
  derivative: {self: neg(grad)}

- op: "aten::exp(Tensor self) -> Tensor"
  doc: Exponential.
  kind: primitive
  shape: pointwise_float
  dtypes: [floating]
  definition: exp(x)
  variants: [inplace, out]
  derivative: {self: "mul(grad, result)"}
  tolerance: {ulp: 2, tiny: 1}

- op: "aten::log(Tensor self) -> Tensor"
  doc: Natural logarithm.
  kind: primitive
  shape: pointwise_float
  dtypes: [floating]
  definition: log(x)
  variants: [inplace, out]
  derivative: {self: "div(grad, self)"}
  tolerance: {ulp: 2}

- op: "aten::sqrt(Tensor self) -> Tensor"
  doc: Square root.
  kind: primitive
  shape: pointwise_float
  dtypes: [floating]
  definition: sqrt(x)
  variants: [inplace, out]
  derivative: {self: "div(grad, add(result, result))"}
  tolerance: {ulp: 1}

- op: "aten::sin(Tensor self) -> Tensor"
  doc: Sine.
  kind: primitive
  shape: pointwise_float
  dtypes: [floating]
  definition: sin(x)
  variants: [inplace, out]
  derivative: {self: "mul(grad, cos(self))"}
  tolerance: {ulp: 4}

- op: "aten::cos(Tensor self) -> Tensor"
  doc: Cosine.
  kind: primitive
  shape: pointwise_float
  dtypes: [floating]
  definition: cos(x)
  variants: [inplace, out]
  derivative: {self: "neg(mul(grad, sin(self)))"}
  tolerance: {ulp: 4}

- op: "aten::erf(Tensor self) -> Tensor"
  doc: Error function.
  kind: primitive
  shape: pointwise_float
  dtypes: [floating]
  definition: erf(x)
  variants: [inplace, out]
  derivative: {self: "derive::erf(grad, self)"}
  derivative_uses: [mul, neg, exp]
  tolerance: {ulp: 4}

- op: "aten::pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor"
  doc: >
    Power, with the special values of C's `pow`. Integers wrap, and a negative power of any integer
    but 1 and -1 is 0.
  kind: primitive
  shape: pointwise
  dtypes: [integral, floating]
  definition: pow(x, y)
  variants: [out]
  derivative:
    self: derive::pow_base(grad, self, exponent)
    exponent: derive::pow_exponent(grad, self, exponent)
  derivative_uses: [sub, mul, pow, log, eq, ne, ge, bitwise_and, where]
  tolerance: {ulp: 4, tiny: 1}

- op: "aten::atan2(Tensor self, Tensor other) -> Tensor"
  doc: The angle of the point (`other`, `self`), with the special values of C's `atan2`.
  kind: primitive
  shape: pointwise_float
  dtypes: [floating]
  definition: atan2(x, y)
  variants: [inplace, out]
  derivative:
    self: derive::over_squared_radius(grad, other, self)
    other: neg(derive::over_squared_radius(grad, self, other))
  derivative_uses: [add, mul, div, ne, where]
  tolerance: {ulp: 4, tiny: 1}

- op: "aten::tanh(Tensor self) -> Tensor"
  doc: Hyperbolic tangent.
  shape: pointwise_float
  dtypes: [floating]
  definition: tanh(x)
  variants: [inplace, out]
  decompose: cpp
  uses: [add, sub, mul, div, exp, log, lt, eq, where, clamp]
  derivative: {self: "tanh_backward(grad, result)"}
  tolerance: {ulp: 4}

- op: "aten::sigmoid(Tensor self) -> Tensor"
  doc: Logistic function.
  shape: pointwise_float
  dtypes: [floating]
  definition: 1 / (1 + exp(-x))
  variants: [inplace, out]
  decompose: cpp
  uses: [add, div, exp, neg]
  derivative: {self: "sigmoid_backward(grad, result)"}
  tolerance: {ulp: 4, tiny: 1}

- op: "aten::silu(Tensor self) -> Tensor"
  doc: Sigmoid linear unit.
  shape: pointwise
  dtypes: [floating]
  definition: x / (1 + exp(-x))
  variants: [inplace, out]
  decompose: cpp
  uses: [mul.Tensor, sigmoid]
  derivative: {self: "silu_backward(grad, self)"}
  tolerance: {ulp: 4, tiny: 256}

- op: "aten::relu(Tensor self) -> Tensor"
  doc: Rectified linear unit. NaN stays NaN.
  shape: pointwise
  dtypes: [integral, floating]
  definition: maximum(x, 0)
  variants: [inplace, out]
  decompose: where(lt(self, wrap(0)), wrap(0), self)
  derivative: {self: "threshold_backward(grad, result, 0)"}
  tolerance: {ulp: 0}

- op: "aten::gelu(Tensor self, *, str approximate='none') -> Tensor"
  doc: Gaussian error linear unit.
  shape: pointwise
  dtypes: [floating]
  choices: {approximate: [none, tanh]}
  definition: >
    approximate == "tanh" ? x / (1 + exp(-sqrt(8 / pi) * (x + 0.044715 * x * x * x)))
    : x / 2 * erfc(-x / sqrt(2))
  variants: [inplace, out]
  decompose: cpp
  uses: [add, mul, erf, sigmoid]
  derivative: {self: "gelu_backward(grad, self, approximate)"}
  # The scale admits x / 2 * (1 + erf(...)), which cancels for negative x.
  tolerance: {ulp: 4, scale: "minimum(abs(x), 6) * 0.75"}
  cases: [{approximate: {each: [none, tanh]}}]

- op: "aten::hardsigmoid(Tensor self) -> Tensor"
  doc: A sigmoid of three straight pieces.
  shape: pointwise
  dtypes: [floating]
  definition: minimum(maximum(x + 3, 0), 6) / 6
  variants: [inplace, out]
  decompose: cpp
  uses: [add, div, clamp]
  derivative: {self: "hardsigmoid_backward(grad, self)"}
  tolerance: {ulp: 2, scale: 0.25}

- op: "aten::hardswish(Tensor self) -> Tensor"
  doc: The input times its `hardsigmoid`.
  shape: pointwise
  dtypes: [floating]
  definition: x * (minimum(maximum(x + 3, 0), 6) / 6)
  variants: [inplace, out]
  decompose: cpp
  uses: [add, mul, div, clamp]
  derivative: {self: "hardswish_backward(grad, self)"}
  tolerance: {ulp: 3, scale: "minimum(abs(x), 3) / 4"}

- op: "aten::clamp(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor"
  doc: Limits each element to a range. NaN in an element or a bound gives NaN.
  shape: pointwise
  dtypes: [integral, floating]
  promote: [min, max]
  check: check_bounds
  definition: minimum(maximum(x, min), max)
  variants: [inplace, out]
  assumes: Both bounds are present, and are values of the dtype.
  decompose: cpp
  uses: [add, lt, where]
  derivative: {self: "derive::clamp(grad, self, min, max)"}
  derivative_uses: [where, gt, lt, bitwise_and]
  tolerance: {ulp: 0}
  cases:
    - {min: {any: [None, 0, 3]}, max: {any: [2, 6]}}
    - {min: {any: [-2, 9007199254740993]}, dtypes: int64}
    - {min: {any: [-0.3, -inf, nan]}, max: {any: [None, 1.7, 1.7, nan]}, dtypes: floating}

- op: "aten::dropout(Tensor input, float p, bool train) -> Tensor"
  doc: In training, zeroes each element with probability `p` and scales the rest. Otherwise the input itself.
  decompose: cpp
  uses: [rand, ge, mul, div]
  random: true
  shares: input

- op: "aten::dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)"
  doc: The same in place.
  decompose: dropout(self, p, train)
  random: true

- op: "aten::eq.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: Equal.
  kind: primitive
  shape: pointwise_compare
  dtypes: [bool, integral, floating]
  definition: x == y
  variants: [inplace, out: Tensor_out]
  derivative: {}

- op: "aten::eq.Scalar(Tensor self, Scalar other) -> Tensor"
  doc: Equal to a number.
  decompose: eq(self, wrap(other))

- op: "aten::ne.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: Not equal.
  shape: pointwise_compare
  dtypes: [bool, integral, floating]
  definition: x != y
  variants: [inplace, out: Tensor_out]
  decompose: logical_not(eq(self, other))
  derivative: {}

- op: "aten::ne.Scalar(Tensor self, Scalar other) -> Tensor"
  doc: Not equal to a number.
  decompose: ne(self, wrap(other))

- op: "aten::lt.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: Less than.
  kind: primitive
  shape: pointwise_compare
  dtypes: [bool, integral, floating]
  definition: x < y
  variants: [inplace, out: Tensor_out]
  derivative: {}

- op: "aten::lt.Scalar(Tensor self, Scalar other) -> Tensor"
  doc: Less than a number.
  decompose: lt(self, wrap(other))

- op: "aten::le.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: At most.
  shape: pointwise_compare
  dtypes: [bool, integral, floating]
  definition: x <= y
  variants: [inplace, out: Tensor_out]
  decompose: bitwise_xor(lt(self, other), eq(self, other))
  derivative: {}

- op: "aten::le.Scalar(Tensor self, Scalar other) -> Tensor"
  doc: At most a number.
  decompose: le(self, wrap(other))

- op: "aten::gt.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: Greater than.
  decompose: lt(other, self)
  variants: [inplace, out: Tensor_out]

- op: "aten::gt.Scalar(Tensor self, Scalar other) -> Tensor"
  doc: Greater than a number.
  decompose: lt(wrap(other), self)

- op: "aten::ge.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: At least.
  decompose: le(other, self)
  variants: [inplace, out: Tensor_out]

- op: "aten::ge.Scalar(Tensor self, Scalar other) -> Tensor"
  doc: At least a number.
  decompose: le(wrap(other), self)

- op: "aten::logical_not(Tensor self) -> Tensor"
  doc: True where the element is zero.
  shape: pointwise_compare
  dtypes: [bool, integral, floating]
  definition: x == 0
  variants: [inplace, out]
  decompose: eq(self, wrap(false))
  derivative: {}

- op: "aten::bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: Bitwise and.
  kind: primitive
  shape: pointwise
  dtypes: [bool, integral]
  definition: x & y
  variants: [inplace, out: Tensor_out]

- op: "aten::bitwise_xor.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: Bitwise exclusive or.
  kind: primitive
  shape: pointwise
  dtypes: [bool, integral]
  definition: x ^ y
  variants: [inplace, out: Tensor_out]

- op: "aten::__and__.Tensor(Tensor self, Tensor other) -> Tensor"
  doc: Python's `&`.
  decompose: bitwise_and(self, other)

- op: "aten::where.self(Tensor condition, Tensor self, Tensor other) -> Tensor"
  doc: Picks from `self` where the condition holds, and from `other` elsewhere.
  kind: primitive
  shape: pointwise_select
  dtypes: [bool, integral, floating]
  definition: "x ? y : z"
  variants: [out]
  derivative: {self: "where(condition, grad, 0)", other: "where(condition, wrap(0), grad)"}

- op: "aten::where.ScalarOther(Tensor condition, Tensor self, Scalar other) -> Tensor"
  doc: The same with a number for `other`.
  decompose: where(condition, self, wrap(other))

- op: "aten::masked_fill.Scalar(Tensor self, Tensor mask, Scalar value) -> Tensor"
  doc: One value in place of the elements where the mask holds.
  decompose: contiguous(where(mask, scalar_tensor(value, self.dtype()), self))
  variants: [inplace]

- op: "aten::threshold_backward(Tensor grad_output, Tensor self, Scalar threshold) -> Tensor"
  doc: "The gradient of `relu`: zero where `self` is at most the threshold."
  shape: pointwise
  dtypes: [floating]
  check: check_threshold
  definition: "y <= threshold ? 0 : x"
  assumes: Unless the dtype is float64, the threshold is a float32.
  decompose: cpp
  uses: [le, where]
  derivative: {grad_output: "threshold_backward(grad, self, threshold)", self: zeros_like(grad)}
  cases: [{threshold: {any: [0, 0, 0.1, -1]}}]

- op: "aten::tanh_backward(Tensor grad_output, Tensor output) -> Tensor"
  doc: The gradient of `tanh`, from its result.
  shape: pointwise
  dtypes: [floating]
  definition: x * (1 - y * y)
  decompose: cpp
  uses: [mul, rsub]
  derivative:
    grad_output: tanh_backward(grad, output)
    output: mul(mul(grad, grad_output), mul(output, -2))
  # Here and below, an `output` that the function never gives may overflow on the way.
  tolerance: {ulp: 2, scale: "(abs(y) > 1 ? abs(x) + 1 : abs(x)) * y * y"}

- op: "aten::sigmoid_backward(Tensor grad_output, Tensor output) -> Tensor"
  doc: The gradient of `sigmoid`, from its result.
  shape: pointwise
  dtypes: [floating]
  definition: x * ((1 - y) * y)
  decompose: cpp
  uses: [mul, rsub]
  derivative:
    grad_output: sigmoid_backward(grad, output)
    output: mul(mul(grad, grad_output), rsub(output, 1, 2))
  tolerance: {ulp: 3, scale: "y < 0 || y > 1 ? (abs(x) + 1) * (abs(y) + 1) * (abs(y) + 1) : 0"}

- op: "aten::silu_backward(Tensor grad_output, Tensor self) -> Tensor"
  doc: The gradient of `silu`.
  shape: pointwise
  dtypes: [floating]
  definition: x * ((1 + y / (1 + exp(y))) / (1 + exp(-y)))
  decompose: cpp
  uses: [add, mul, neg, sigmoid]
  derivative:
    grad_output: silu_backward(grad, self)
    self: mul(mul(grad, grad_output), derive::silu_curvature(self))
  derivative_uses: [sigmoid, neg, add, sub, mul]
  # The slope cancels, so its error is absolute. An infinite gradient may give any value, since
  # kernels differ on where the slope underflows.
  tolerance: &slope_tolerance {ulp: 4, scale: "2 * minimum(abs(x), 1e308)"}

- op: "aten::gelu_backward(Tensor grad_output, Tensor self, *, str approximate='none') -> Tensor"
  doc: The gradient of `gelu`.
  shape: pointwise
  dtypes: [floating]
  choices: {approximate: [none, tanh]}
  definition: >
    x * (approximate == "none" ? erfc(-y / sqrt(2)) / 2 + y * exp(-y * y / 2) / sqrt(2 * pi)
    : y * y > 900 ? (y > 0 ? 1 : 0) + 0 * y
    : (1 + sqrt(8 / pi) * (y + 3 * 0.044715 * y * y * y)
    / (1 + exp(sqrt(8 / pi) * (y + 0.044715 * y * y * y))))
    / (1 + exp(-sqrt(8 / pi) * (y + 0.044715 * y * y * y))))
  decompose: cpp
  uses: [add, mul, neg, exp, erf, sigmoid, clamp]
  derivative:
    grad_output: gelu_backward(grad, self, approximate)
    self: mul(mul(grad, grad_output), derive::gelu_curvature(self, approximate))
  derivative_uses: [clamp, exp, sigmoid, neg, add, sub, rsub, mul]
  tolerance: *slope_tolerance
  cases: [{approximate: {each: [none, tanh]}}]

- op: "aten::hardsigmoid_backward(Tensor grad_output, Tensor self) -> Tensor"
  doc: The gradient of `hardsigmoid`.
  shape: pointwise
  dtypes: [floating]
  definition: "y > -3 && y < 3 ? x / 6 : 0"
  decompose: cpp
  uses: [div, lt, gt, bitwise_and, where]
  derivative: {grad_output: "hardsigmoid_backward(grad, self)", self: zeros_like(grad)}
  tolerance: {ulp: 2}

- op: "aten::hardswish_backward(Tensor grad_output, Tensor self) -> Tensor"
  doc: The gradient of `hardswish`.
  shape: pointwise
  dtypes: [floating]
  definition: "y <= -3 ? 0 : y >= 3 ? x : x * (y / 3 + 0.5)"
  decompose: cpp
  uses: [add, mul, div, le, ge, where]
  derivative:
    grad_output: hardswish_backward(grad, self)
    self: mul(hardsigmoid_backward(mul(grad, grad_output), self), 2)
  tolerance: {ulp: 2, scale: abs(x) / 2}
