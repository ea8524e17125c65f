// The types and constants that element functions are written with. See element.hpp.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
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

/// The layout of float or double.
template <class T>
struct Format {
  static constexpr bool kSingle = sizeof(T) == 4;
  using Bits = std::conditional_t<kSingle, uint32_t, uint64_t>;
  static constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  static constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
  /// Adding this rounds a small number to an integer, which the sum's lowest bits then hold.
  static constexpr T kRounder = kSingle ? 0x1.8p23 : 0x1.8p52;
};

}  // namespace opdock::plugin::element
