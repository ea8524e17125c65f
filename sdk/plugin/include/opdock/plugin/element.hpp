// The arithmetic of the pointwise operators, for tuned plugins. It shares nothing with the
// definitions in the schemas, which judge it.
//
// Each function is written once over a value type V. This header defines them for plain numbers. A
// vector type names its number type `Lane`, is made from one number, supplies the operators and the
// functions below, and includes the two .inc files in its own namespace. Half types compute as
// float, and bool as uint8_t, where any result but zero is true.
//
// A type for which it is cheap may also supply `pick(table, i + kRounder)`: entry i of 32 floats.
#pragma once

#include <opdock/plugin/element_tables.hpp>
#include <opdock/plugin/element_traits.hpp>

#include <bit>

namespace opdock::plugin::element {

using std::sqrt;

/// x * y + z. Integers wrap. A vector type may round the product of floats.
template <class T>
OPDOCK_ELEMENT T mul_add(T x, T y, T z) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>((static_cast<uint64_t>(x) * static_cast<uint64_t>(y)) +
                          static_cast<uint64_t>(z));
  } else {
    return std::fma(x, y, z);
  }
}

/// x * y. Integers wrap.
template <class T>
OPDOCK_ELEMENT T product(T x, T y) {
  return std::is_integral_v<T> ? mul_add(x, y, T(0)) : static_cast<T>(x * y);
}

/// z - x * y, in the same way as `mul_add`.
template <class T>
OPDOCK_ELEMENT T neg_mul_add(T x, T y, T z) {
  return mul_add(product(x, static_cast<T>(-1)), y, z);
}

/// What `x * y` lost when it was rounded, for factors far from overflow and underflow.
template <class T>
OPDOCK_ELEMENT T product_error(T x, T y) {
  return std::fma(x, y, -(x * y));
}

template <class T>
OPDOCK_ELEMENT T magnitude(T x) {
  return std::fabs(x);
}

template <class T>
OPDOCK_ELEMENT T round_down(T x) {
  return std::floor(x);
}

template <class T>
OPDOCK_ELEMENT T copy_sign(T x, T sign) {
  return std::copysign(x, sign);
}

template <class T>
OPDOCK_ELEMENT T select(bool mask, T yes, T no) {
  return mask ? yes : no;
}

/// `x` on a tie, or if either is NaN.
template <class T>
OPDOCK_ELEMENT T at_least(T x, T bound) {
  return x < bound ? bound : x;
}

/// `x` on a tie, or if either is NaN.
template <class T>
OPDOCK_ELEMENT T at_most(T x, T bound) {
  return bound < x ? bound : x;
}

/// Whether any lane of `x` is above that of `bound`.
template <class T>
OPDOCK_ELEMENT bool any_above(T x, T bound) {
  return bound < x;
}

template <class T>
OPDOCK_ELEMENT auto to_bits(T x) {
  return std::bit_cast<typename Format<T>::Bits>(x);
}

template <class Bits>
OPDOCK_ELEMENT auto from_bits(Bits bits) {
  return std::bit_cast<std::conditional_t<sizeof(Bits) == 4, float, double>>(bits);
}

/// x * 2^n, for a whole `n` under one and a half times the largest exponent, or NaN.
template <class T>
OPDOCK_ELEMENT T scale(T x, T n) {
  return std::isnan(n) ? n : std::ldexp(x, static_cast<int>(n));
}

/// `f` of each lane: the slow way out for rare arguments.
template <class T, class F>
OPDOCK_ELEMENT T each_lane(T x, F f) {
  return f(x);
}

template <class T, class F>
OPDOCK_ELEMENT T each_lane(T x, T y, F f) {
  return f(x, y);
}

#include <opdock/plugin/element_math.inc>
#include <opdock/plugin/element_operators.inc>

}  // namespace opdock::plugin::element
