// The types and constants that element functions are written with. See element.hpp.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

/// What every element function is declared with. A GPU plugin defines its own first.
#ifndef OPDOCK_ELEMENT
#define OPDOCK_ELEMENT [[gnu::always_inline]] inline
#endif

namespace opdock::plugin::element {
namespace detail {

template <class V>
struct LaneOf {
  using Type = V;
};
template <class V>
  requires std::is_class_v<V>
struct LaneOf<V> {
  using Type = typename V::Lane;
};

}  // namespace detail

/// The type of one number of a value.
template <class V>
using Lane = typename detail::LaneOf<V>::Type;

/// What comparing two values gives.
template <class V>
using Mask = decltype(std::declval<V>() == std::declval<V>());

template <class V>
inline constexpr bool kSingle = std::is_same_v<Lane<V>, float>;

/// Adding this rounds a small number to an integer, which the sum's lowest bits then hold.
template <class V>
inline constexpr double kRounder = kSingle<V> ? 0x1.8p23 : 0x1.8p52;

/// The layout of float or double.
template <class T>
struct Format {
  using Bits = std::conditional_t<kSingle<T>, uint32_t, uint64_t>;
  static constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  static constexpr Bits kFractionMask = (Bits{1} << kFractionBits) - 1;
  static constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
};

}  // namespace opdock::plugin::element
