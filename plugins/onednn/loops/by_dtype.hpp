#pragma once

#include <opdock/plugin/dtype.hpp>

#include <array>
#include <type_traits>

namespace opdock::onednn {

inline constexpr plugin::DType kDTypes[] = {
    plugin::boolean, plugin::u8,  plugin::i8,   plugin::i16, plugin::i32,
    plugin::i64,     plugin::f16, plugin::bf16, plugin::f32, plugin::f64,
};

/// The dtype whose elements have type T.
template <class T>
constexpr plugin::DType dtype_of() {
  if (std::is_same_v<T, bool>) return plugin::boolean;
  if (std::is_same_v<T, plugin::Float16>) return plugin::f16;
  if (std::is_same_v<T, plugin::BFloat16>) return plugin::bf16;
  const uint8_t code = std::is_floating_point_v<T> ? kDLFloat
                       : std::is_signed_v<T>       ? kDLInt
                                                   : kDLUInt;
  return plugin::from_dlpack({code, 8 * sizeof(T), 1});
}

/// A value for each dtype, found with no branch.
template <class T>
class ByDType {
 public:
  T& operator[](plugin::DType dtype) { return items_[kPlaces[hash(dtype)]]; }
  const T& operator[](plugin::DType dtype) const { return items_[kPlaces[hash(dtype)]]; }

 private:
  /// Codes are under 8, and widths are multiples of it.
  static constexpr auto hash = [](plugin::DType dtype) { return (dtype & 0xFFU) + (dtype >> 8U); };
  static constexpr auto kPlaces = [] {
    std::array<uint8_t, 64 + 8> places{};
    for (size_t i = 0; i < std::size(kDTypes); ++i) places[hash(kDTypes[i])] = i;
    return places;
  }();

  T items_[std::size(kDTypes)] = {};
};

}  // namespace opdock::onednn
