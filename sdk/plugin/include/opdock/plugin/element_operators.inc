// One function for each entry of <opdock/plugin/pointwise.inc>, under its name. See element.hpp.
//
// The arguments are those of the kernel. A Scalar comes as a value, and a choice as its index. A
// bool result, and a condition that comes first, are masks. `exp`, `log`, `sin`, `cos`, `tanh` and
// `erf` are in element_math.inc, and `sqrt` comes with the value type.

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

// A processor may trap on a divisor of 0, and on the least integer over -1.
template <class V>
OPDOCK_ELEMENT V div_trunc(V x, V y) {
  return each_lane(x, y, []<class T>(T a, T b) {
    if (std::is_signed_v<T> && b == static_cast<T>(-1))
      return static_cast<T>(-static_cast<uint64_t>(a));
    return static_cast<T>(b == 0 ? 0 : a / b);
  });
}

template <class V>
OPDOCK_ELEMENT V fmod(V x, V y) {
  return each_lane(x, y, []<class T>(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1)) ? 0 : a % b);
    } else {
      return std::fmod(a, b);
    }
  });
}

template <class V>
OPDOCK_ELEMENT V floor(V x) {
  if constexpr (std::is_integral_v<Lane<V>>) {
    return x;
  } else {
    return round_down(x);
  }
}

template <class V>
OPDOCK_ELEMENT V pow(V x, V y) {
  return each_lane(x, y, []<class T>(T base, T exponent) {
    if constexpr (std::is_integral_v<T>) {
      if constexpr (std::is_signed_v<T>) {
        if (exponent < 0 && base != 1 && base != -1) return T(0);
      }
      // For 1 and -1 only the lowest bit counts, so a negative exponent may wrap.
      uint64_t power = 1;
      auto square = static_cast<uint64_t>(base);
      for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1U, square *= square) {
        if ((bits & 1U) != 0) power *= square;
      }
      return static_cast<T>(power);
    } else {
      return std::pow(base, exponent);
    }
  });
}

template <class V>
OPDOCK_ELEMENT V atan2(V x, V y) {
  return each_lane(x, y, [](Lane<V> a, Lane<V> b) { return std::atan2(a, b); });
}

template <class V>
OPDOCK_ELEMENT V neg(V x) {
  return product(x, V(static_cast<Lane<V>>(-1)));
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

/// gelu's approximation is x * sigmoid(kGeluLinear * x + kGeluCubic * x^3).
inline constexpr long double kGeluLinear = 1.5957691216057307117598L;  // sqrt(8 / pi)
inline constexpr long double kGeluCubic = kGeluLinear * 0.044715L;

template <class V>
OPDOCK_ELEMENT V gelu_by_tanh(V x) {
  // u = a * (linear + cubic * a^2) is an exponent, whose rounding error would grow with it. So each
  // step carries what it lost.
  using T = Lane<V>;
  constexpr T kLinearRest = kGeluLinear - T(kGeluLinear);
  constexpr T kCubicRest = kGeluCubic - T(kGeluCubic);
  const V linear{T(kGeluLinear)};
  const V cubic{T(kGeluCubic)};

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
OPDOCK_ELEMENT V bitwise_xor(V x, V y) {
  return x ^ y;
}

template <class V>
OPDOCK_ELEMENT V where(Mask<V> condition, V x, V y) {
  return select(condition, x, y);
}

template <class V>
OPDOCK_ELEMENT V threshold_backward(V grad, V x, V threshold) {
  return select(x <= threshold, V(0), grad);
}

template <class V>
OPDOCK_ELEMENT V tanh_backward(V grad, V y) {
  return grad * neg_mul_add(y, y, V(1));
}

template <class V>
OPDOCK_ELEMENT V sigmoid_backward(V grad, V y) {
  return grad * ((V(1) - y) * y);
}

/// The slope at `x` of a function with f(x) - f(-x) = x, from its slope at -|x|. x * 0 makes an
/// infinity give NaN, as the formulas do.
template <class V>
OPDOCK_ELEMENT V mirrored_slope(V x, V left) {
  return mul_add(x, V(0), select(x < V(0), left, V(1) - left));
}

/// The slope of x * sigmoid(u(x)) at -a, from u(a) and a * u'(a), for an odd function u.
template <class V>
OPDOCK_ELEMENT V gated_slope(V u, V growth) {
  const V gate = sigmoid(-u);
  return gate * neg_mul_add(growth, V(1) - gate, V(1));
}

template <class V>
OPDOCK_ELEMENT V silu_backward(V grad, V x) {
  return grad * mirrored_slope(x, gated_slope(magnitude(x), magnitude(x)));
}

template <class V>
OPDOCK_ELEMENT V gelu_backward(V grad, V x, int64_t approximate) {
  const V a = at_most(magnitude(x), V(kNormalLimit<V>));
  if (approximate != 0) {
    const V linear = V(Lane<V>(kGeluLinear)) * a;
    const V cubic = V(Lane<V>(kGeluCubic)) * a * a * a;
    return grad * mirrored_slope(x, gated_slope(linear + cubic, mul_add(cubic, V(3), linear)));
  }
  // Q(a) less `a` times the density.
  const V shifted = a + V(kNormalShift<V>);
  const V factor = neg_mul_add(a, V(std::numbers::inv_sqrtpi / std::numbers::sqrt2),
                               normal_tail_series(a / shifted) / shifted);
  const Exponential<V> e = bell(a);
  return grad * mirrored_slope(x, scale(factor * e.fraction(), e.n));
}

template <class V>
OPDOCK_ELEMENT V hardsigmoid_backward(V grad, V x) {
  return select(magnitude(x) < V(3), grad / V(6), V(0));
}

template <class V>
OPDOCK_ELEMENT V hardswish_backward(V grad, V x) {
  return select(x <= V(-3), V(0), select(V(3) <= x, grad, grad * ((x / V(3)) + V(0.5))));
}
