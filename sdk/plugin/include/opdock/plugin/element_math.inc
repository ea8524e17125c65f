// Elementary functions over a value type of floats or doubles. See element.hpp.

/// c0 + x * (c1 + x * ...)
template <class V, class... Rest>
OPDOCK_ELEMENT V polynomial([[maybe_unused]] V x, double c0, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return V(c0);
  } else {
    return mul_add(polynomial(x, rest...), x, V(c0));
  }
}

template <class V>
OPDOCK_ELEMENT V exp(V x) {
  using F = Format<Lane<V>>;
  const V limit(F::kSingle ? 120 : 760);
  x = at_most(at_least(x, -limit), limit);
  const V n = mul_add(x, V(1.4426950408889634), V(F::kRounder)) - V(F::kRounder);
  const V r = neg_mul_add(n, V(1.4286068203094173e-06), neg_mul_add(n, V(0.693145751953125), x));
  V p = polynomial(r, 1. / 5040, 1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800);
  if constexpr (F::kSingle) p = V(1. / 5040);
  for (double c : {1. / 720, 1. / 120, 1. / 24, 1. / 6, .5, 1., 1.}) p = mul_add(p, r, V(c));
  return scale(p, n);
}
