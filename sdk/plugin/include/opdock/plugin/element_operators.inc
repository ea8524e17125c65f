// One function for each entry of <opdock/plugin/pointwise.inc>, under its name. See element.hpp.
//
// The arguments are those of the kernel. A Scalar comes as a value, and a choice as its index. A
// bool result, and a condition that comes first, are masks. `exp`, `log`, `cos` and `tanh` are in
// element_math.inc, and `sqrt` comes with the value type.

template <class V>
OPDOCK_ELEMENT V add(V x, V y, V alpha) {
  return mul_add(alpha, y, x);
}

template <class V>
OPDOCK_ELEMENT V sub(V x, V y, V alpha) {
  return neg_mul_add(alpha, y, x);
}

template <class V>
OPDOCK_ELEMENT V mul(V x, V y) {
  return product(x, y);
}

template <class V>
OPDOCK_ELEMENT V div(V x, V y) {
  return x / y;
}

template <class V>
OPDOCK_ELEMENT V sigmoid(V x) {
  const Exponential<V> e(-at_most(magnitude(x), V(kExpLimit<V>)));
  const V small = scale(e.fraction(), e.n);
  return select(x < V(0), small, V(1)) / (V(1) + small);
}

template <class V>
OPDOCK_ELEMENT V silu(V x) {
  const V limit(kSingle<V> ? 80 : 700);  // beyond it, e^-x comes near overflow
  const V near = x / (V(1) + exp(-x));
  if (!any_above(-limit, x)) return near;
  return select(x < -limit, times_logistic(x, Exponential<V>(at_least(x, V(-kExpLimit<V>)))), near);
}

template <class V>
OPDOCK_ELEMENT V relu(V x) {
  return at_least(x, V(0));
}

template <class V>
OPDOCK_ELEMENT V gelu_by_tanh(V x) {
  // u = a * (linear + cubic * a^2) is an exponent, whose rounding error would grow with it. So each
  // step carries what it lost.
  using T = Lane<V>;
  constexpr long double kLinear = 1.5957691216057307117598L;  // sqrt(8 / pi)
  constexpr long double kCubic = kLinear * 0.044715L;
  constexpr T kLinearRest = kLinear - T(kLinear);
  constexpr T kCubicRest = kCubic - T(kCubic);
  const V linear{T(kLinear)};
  const V cubic{T(kCubic)};

  const V a = at_most(magnitude(x), V(kSingle<V> ? 11.25 : 21.65));  // u reaches kExpLimit
  const V square = a * a;
  const V term = cubic * square;
  const V factor = linear + term;
  const V lost = (at_most(term, linear) - (factor - at_least(term, linear))) +
                 mul_add(cubic, product_error(a, a), product_error(cubic, square)) +
                 mul_add(V(kCubicRest), square, V(kLinearRest));
  return times_logistic(x,
                        Exponential<V>(-a * factor, mul_add(-a, lost, product_error(-a, factor))));
}

template <class V>
OPDOCK_ELEMENT V gelu_by_erf(V x) {
  // x * 0 keeps the sign of a result that underflows, and makes -inf give NaN, as the formula does.
  return select(x < V(0), x * V(0), x) - times_normal_tail(magnitude(x));
}

template <class V>
OPDOCK_ELEMENT V gelu(V x, int64_t approximate) {
  if (approximate != 0) return gelu_by_tanh(x);
  if constexpr (requires { pick(kNormalTail[0], x); }) {
    // Above the limit, 1 - tail is 1.
    const V limit(31 * kNormalTailStep);
    const V tail = normal_tail_by_table(at_most(magnitude(x), limit));
    const V near = x * select(x < V(0), tail, V(1) - tail);
    if (!any_above(-limit, x)) return near;
    return select(x < -limit, gelu_by_erf(x), near);
  } else {
    return gelu_by_erf(x);
  }
}

template <class V>
OPDOCK_ELEMENT V hardsigmoid(V x) {
  return at_most(at_least(x + V(3), V(0)), V(6)) / V(6);
}

template <class V>
OPDOCK_ELEMENT V hardswish(V x) {
  return x * hardsigmoid(x);
}

template <class V>
OPDOCK_ELEMENT V clamp(V x, V min, V max) {
  const V within = at_most(at_least(x, min), max);
  // NOLINTNEXTLINE(misc-redundant-expression): true for NaN
  return select(min != min, min, select(max != max, max, within));
}

template <class V>
OPDOCK_ELEMENT Mask<V> eq(V x, V y) {
  return x == y;
}

template <class V>
OPDOCK_ELEMENT Mask<V> ne(V x, V y) {
  return x != y;
}

template <class V>
OPDOCK_ELEMENT Mask<V> lt(V x, V y) {
  return x < y;
}

template <class V>
OPDOCK_ELEMENT Mask<V> le(V x, V y) {
  return x <= y;
}

template <class V>
OPDOCK_ELEMENT Mask<V> logical_not(V x) {
  return x == V(0);
}

template <class V>
OPDOCK_ELEMENT V bitwise_and(V x, V y) {
  return x & y;
}

template <class V>
OPDOCK_ELEMENT V where(Mask<V> condition, V x, V y) {
  return select(condition, x, y);
}
