// Elementary functions over a value type of floats or doubles. See element.hpp.
//
// They take any argument, and their errors are relative, in the tails too. Each polynomial is a
// Remez fit of the function that its comment names, weighted by its share of the result.

/// c0 + x * (c1 + x * ...)
template <class V, class... Rest>
OPDOCK_ELEMENT V polynomial([[maybe_unused]] V x, double c0, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return V(c0);
  } else {
    return mul_add(polynomial(x, rest...), x, V(c0));
  }
}

/// log(2) in two parts. The first times any exponent is exact.
template <class V>
inline constexpr double kLn2High = kSingle<V> ? 0x1.62e4p-1 : 0x1.62e42fefa4p-1;
template <class V>
inline constexpr double kLn2Low = kSingle<V> ? 0x1.7f7d1cp-20 : -0x1.8432a1b0e2634p-43;

/// From here on e^x overflows, and e^-x rounds to zero even after multiplying by x.
template <class V>
inline constexpr double kExpLimit = kSingle<V> ? 120 : 760;

/// e^x as 2^n * e^r, with |r| no more than about log(2) / 2.
template <class V>
struct Exponential {
  /// For |x| up to kExpLimit.
  OPDOCK_ELEMENT explicit Exponential(V x)
      : n(mul_add(x, V(std::numbers::log2e), V(kRounder<V>)) - V(kRounder<V>)),
        r(neg_mul_add(n, V(kLn2Low<V>), neg_mul_add(n, V(kLn2High<V>), x))) {}

  /// With the digits of the argument that `x` has no room for.
  OPDOCK_ELEMENT Exponential(V x, V rest) : Exponential(x) { r = r + rest; }

  /// e^r
  OPDOCK_ELEMENT V fraction() const { return mul_add(mul_add(curve(), r, V(1)), r, V(1)); }
  /// e^r - 1
  OPDOCK_ELEMENT V excess() const { return mul_add(curve(), r * r, r); }

  /// (e^r - 1 - r) / r^2
  OPDOCK_ELEMENT V curve() const {
    if constexpr (kSingle<V>) {
      return polynomial(r, 0.499999934, 0.166665201, 0.0416683945, 0.00836878017, 0.00138144455);
    } else {
      return polynomial(r, 0.5000000000000011, 0.1666666666666641, 0.041666666666529205,
                        0.008333333333495518, 0.0013888888943918533, 0.00019841269504986862,
                        2.4801492767466048e-05, 2.755758715528585e-06, 2.7630376847731235e-07,
                        2.5000020141886438e-08);
    }
  }

  V n;
  V r;
};

template <class V>
OPDOCK_ELEMENT V exp(V x) {
  const Exponential<V> e(at_most(at_least(x, V(-kExpLimit<V>)), V(kExpLimit<V>)));
  return scale(e.fraction(), e.n);
}

template <class V>
OPDOCK_ELEMENT V log(V x) {
  using F = Format<Lane<V>>;
  using Limits = std::numeric_limits<Lane<V>>;
  using Bits = decltype(to_bits(x));

  // x = 2^n * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const Mask<V> subnormal = x < V(Limits::min());
  const Bits least = to_bits(V(std::numbers::sqrt2 / 2));
  const Bits bits = to_bits(select(subnormal, x * V(0x1p64), x)) + (to_bits(V(1)) - least);
  const V n = from_bits((bits >> F::kFractionBits) + to_bits(V(kRounder<V>))) -
              select(subnormal, V(kRounder<V> + F::kBias + 64), V(kRounder<V> + F::kBias));
  const V f = from_bits((bits & Bits(F::kFractionMask)) + least) - V(1);

  // log(1 + f) = 2 atanh(s), and 2 s = f - s f. The series is (2 atanh(s) - 2 s) / s^3.
  const V s = f / (f + V(2));
  const V z = s * s;
  const V series = kSingle<V>
                       ? polynomial(z, 0.666667767, 0.399774959, 0.298730643)
                       : polynomial(z, 0.6666666666666735, 0.3999999999941115, 0.28571428743249844,
                                    0.22222198477325292, 0.18183569668962893, 0.15313905094152966,
                                    0.14797488859253144);
  const V small = neg_mul_add(s, neg_mul_add(z, series, f), n * V(kLn2Low<V>));
  const V finite = mul_add(n, V(kLn2High<V>), f + small);

  const V infinity(Limits::infinity());
  return select(V(0) < x, select(x < infinity, finite, x),
                select(x == V(0), -infinity, V(Limits::quiet_NaN())));
}

/// Up to here, an argument's count of quarter turns times each part of pi / 2 but the last is
/// exact.
template <class V>
inline constexpr double kTurnsLimit = kSingle<V> ? 0x1p14 : 0x1p23;

/// (-1)^k sin(a - quarters * pi / 2), where that angle is at most about pi / 2. `k` comes with
/// kRounder added.
template <class V>
OPDOCK_ELEMENT V reduced_sine(V a, V quarters, V k) {
  V r = neg_mul_add(quarters, V(kSingle<V> ? 0x1.92p+0 : 0x1.921fb548p+0), a);
  r = neg_mul_add(quarters, V(kSingle<V> ? 0x1.fb8p-12 : -0x1.de973dc8p-31), r);
  r = neg_mul_add(quarters, V(kSingle<V> ? -0x1.5ep-23 : -0x1.9d9cceb8p-62), r);
  r = neg_mul_add(quarters, V(kSingle<V> ? 0x1.0b8p-34 : -0x1.1fc8f8cbb5bf7p-93), r);
  if constexpr (kSingle<V>) r = neg_mul_add(quarters, V(-0x1.cf72cep-45), r);

  // (sin(r) - r) / r^3
  const V z = r * r;
  const V series =
      kSingle<V>
          ? polynomial(z, -0.166666589, 0.00833304952, -0.000198083057, 2.60277662e-06)
          : polynomial(z, -0.16666666666666666, 0.008333333333333174, -0.00019841269841201417,
                       2.7557319209776483e-06, -2.50521067462431e-08, 1.6058933255197265e-10,
                       -7.642821530155988e-13, 2.719365589656289e-15);
  const V sine = at_least(at_most(mul_add(series * z, r, r), V(1)), V(-1));
  return from_bits(to_bits(sine) ^ (to_bits(k) << (8 * int{sizeof(Lane<V>)} - 1)));
}

template <class V>
OPDOCK_ELEMENT V sin(V x) {
  const V limit(kTurnsLimit<V>);
  const V a = magnitude(x);
  const V k = mul_add(a, V(std::numbers::inv_pi), V(kRounder<V>));
  const V near = reduced_sine(a, (k - V(kRounder<V>)) * V(2), k) * copy_sign(V(1), x);
  if (!any_above(a, limit)) [[likely]] {
    return near;
  }
  return select(limit < a, each_lane(x, [](Lane<V> far) { return std::sin(far); }), near);
}

template <class V>
OPDOCK_ELEMENT V cos(V x) {
  const V limit(kTurnsLimit<V>);
  const V a = magnitude(x);
  const V k = mul_add(a, V(std::numbers::inv_pi), V(0.5)) + V(kRounder<V>);
  const V near = reduced_sine(a, mul_add(k - V(kRounder<V>), V(2), V(-1)), k);
  if (!any_above(a, limit)) [[likely]] {
    return near;
  }
  return select(limit < a, each_lane(x, [](Lane<V> far) { return std::cos(far); }), near);
}

template <class V>
OPDOCK_ELEMENT V tanh(V x) {
  const V a = at_most(magnitude(x), V(20));
  const Exponential<V> e(a + a);
  const V power = scale(V(1), e.n);
  const V expm1 = mul_add(e.excess(), power, power - V(1));
  return copy_sign(expm1 / (expm1 + V(2)), x);
}

/// x / (1 + e^-u), for a `u` of the sign of `x` and no smaller. `e` is e^-|u|, with |u| cut off at
/// kExpLimit. The power of two comes last, since e^-|u| may be subnormal when the result is not.
template <class V>
OPDOCK_ELEMENT V times_logistic(V x, Exponential<V> e) {
  const Mask<V> negative = x < V(0);
  const V fraction = e.fraction();
  // x * 0 makes -inf give NaN, as the formula does.
  const V damped = mul_add(at_least(x, V(-kExpLimit<V>)), fraction, x * V(0));
  return scale(select(negative, damped, x) / (V(1) + scale(fraction, e.n)),
               select(negative, e.n, V(0)));
}

// Q(a) is the chance that a standard normal number is above `a`.

/// From here on Q(a) and the normal density round to zero, even after multiplying by `a`.
template <class V>
inline constexpr double kNormalLimit = kSingle<V> ? 14.5 : 39;
template <class V>
inline constexpr double kNormalShift = kSingle<V> ? 3 : 4;

/// e^(-a^2 / 2)
template <class V>
OPDOCK_ELEMENT Exponential<V> bell(V a) {
  const V half = a * V(-0.5);
  return {a * half, product_error(a, half)};
}

/// Q(a) e^(a^2 / 2) (a + kNormalShift), from w = a / (a + kNormalShift). The series' centre is
/// where rounding errors came out least.
template <class V>
OPDOCK_ELEMENT V normal_tail_series(V w) {
  const V t = w - V(kSingle<V> ? 0.375 : 0.4375);
  return kSingle<V>
             ? polynomial(t, 0.871483908, -1.26484, 1.04212585, -0.263159257, -0.283601565,
                          0.139938989, 0.143939764, -0.0540508291, -0.0820676728, 0.0265496472)
             : polynomial(t, 0.8377004943765662, -1.427809153513518, 1.851515102895566,
                          -1.7419899257103688, 1.026965100839781, -0.14134159665240426,
                          -0.30790351982799974, 0.17545053448649273, 0.09752768645034345,
                          -0.10229364760206633, -0.04753874889754616, 0.05652633143494677,
                          0.035549601375952346, -0.028737314160090927, -0.03111605255200686,
                          0.009573511461552057, 0.026154175498888117, 0.003667689473475263,
                          -0.019196874222364005, -0.009432819347977132, 0.01173345117844481,
                          0.00618950883013857, -0.005018241659593519);
}

/// a * Q(a) for a >= 0.
template <class V>
OPDOCK_ELEMENT V times_normal_tail(V a) {
  a = at_most(a, V(kNormalLimit<V>));
  const Exponential<V> e = bell(a);
  const V w = a / (a + V(kNormalShift<V>));
  const V ratio = w * normal_tail_series(w);
  return scale(mul_add(ratio, e.excess(), ratio), e.n);
}

/// Taylor's series for (erf(x) sqrt(pi) / 2 - x) / x^3, in z = x^2, from its term `kTerm` on.
template <int kTerm = 1, class V>
OPDOCK_ELEMENT V erf_series([[maybe_unused]] V z) {
  constexpr double kCoefficient = [] {
    double factorial = 1;
    for (int n = 1; n <= kTerm; ++n) factorial *= -n;
    return 1 / (factorial * ((2 * kTerm) + 1));
  }();
  if constexpr (kTerm == (kSingle<V> ? 8 : 15)) {
    return V(kCoefficient);
  } else {
    return mul_add(erf_series<kTerm + 1>(z), z, V(kCoefficient));
  }
}

template <class V>
OPDOCK_ELEMENT V erf(V x) {
  const V a = magnitude(x);
  const V linear = a * V(2 * std::numbers::inv_sqrtpi);
  const V near = mul_add(linear, a * a * erf_series(a * a), linear);
  // 1 - 2 Q(a sqrt(2)), which would cancel near zero. From 9 on it is 1.
  const V b = at_most(a * V(std::numbers::sqrt2), V(9));
  const V shifted = b + V(kNormalShift<V>);
  const Exponential<V> e = bell(b);
  const V tail = scale(normal_tail_series(b / shifted) / shifted * e.fraction(), e.n);
  return copy_sign(select(a < V(0.75), near, neg_mul_add(tail, V(2), V(1))), x);
}

/// Q(a) for `a` up to 31 steps of the table, in half the operations of the formula above.
template <class V>
OPDOCK_ELEMENT V normal_tail_by_table(V a) {
  const V piece = mul_add(a, V(1 / kNormalTailStep), V(kRounder<V>));
  const V d = neg_mul_add(piece - V(kRounder<V>), V(kNormalTailStep), a);
  V sum = pick(kNormalTail[6], piece);
#pragma GCC unroll 6
  for (int k = 5; k >= 0; --k) sum = mul_add(sum, d, pick(kNormalTail[k], piece));
  return sum;
}
