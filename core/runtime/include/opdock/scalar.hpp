#pragma once

#include <opdock/abi/half.h>
#include <opdock/abi/values.h>
#include <opdock/dtype.hpp>
#include <opdock/sym_int.hpp>

#include <concepts>

namespace opdock {

/// A bool, an int64 or a double. In type promotion only its category counts. It may also be a
/// symbolic size, which reading its value fixes with a guard.
class Scalar {
 public:
  template <std::integral T>
  constexpr Scalar(T value)
      : abi_{std::same_as<T, bool> ? OPDOCK_BOOL : OPDOCK_INT, {.i = static_cast<int64_t>(value)}} {
    // Only a double holds the upper half of uint64.
    if (std::is_unsigned_v<T> && abi_.as.i < 0)
      abi_ = {OPDOCK_FLOAT, {.f = static_cast<double>(value)}};
  }
  template <std::floating_point T>
  constexpr Scalar(T value) : abi_{OPDOCK_FLOAT, {.f = static_cast<double>(value)}} {}
  constexpr Scalar(SymInt size)
      : abi_{size.is_symbolic() ? kSymbolic : int64_t{OPDOCK_INT}, {.i = size.bits()}} {}

  constexpr bool is_symbolic() const { return abi_.kind == kSymbolic; }
  /// For one that is not floating. It records no guard.
  constexpr SymInt sym_int() const { return abi_.as.i; }
  constexpr bool is_floating() const { return abi_.kind == OPDOCK_FLOAT; }
  constexpr bool is_bool() const { return abi_.kind == OPDOCK_BOOL; }

  /// The dtype that holds it exactly.
  constexpr DType dtype() const {
    if (is_floating()) return kFloat64;
    return is_bool() ? kBool : kInt64;
  }

  constexpr double to_double() const {
    return is_floating() ? abi_.as.f : static_cast<double>(to_int());
  }
  /// Rounds towards zero. NaN and values out of range give the least int64.
  constexpr int64_t to_int() const {
    if (is_symbolic()) [[unlikely]]
      return sym_int().specialize();
    if (!is_floating()) return abi_.as.i;
    return abi_.as.f >= -0x1p63 && abi_.as.f < 0x1p63 ? static_cast<int64_t>(abi_.as.f) : INT64_MIN;
  }
  constexpr bool to_bool() const { return to_double() != 0; }

  constexpr const OpdockScalar& abi() const { return abi_; }

  /// Reads one element from host memory.
  static Scalar load(const void* element, DType dtype);
  /// Writes one element to host memory. Floats round to nearest, and integers wrap.
  void store(void* element, DType dtype) const;
  /// What an element of this dtype would hold.
  Scalar rounded_to(DType dtype) const {
    uint64_t element = 0;
    store(&element, dtype);
    return load(&element, dtype);
  }

 private:
  static constexpr int64_t kSymbolic = -1;  ///< a kind that no kernel gets

  template <class T>
  static T get(const void* element) {
    T value;
    memcpy(&value, element, sizeof value);
    return value;
  }
  template <class T, class From>
  static void put(void* element, From from) {
    const auto value = static_cast<T>(from);
    memcpy(element, &value, sizeof value);
  }

  OpdockScalar abi_;
};

inline Scalar Scalar::load(const void* element, DType dtype) {
  switch (dtype) {
    case kBool:
      return get<uint8_t>(element) != 0;
    case kUInt8:
      return get<uint8_t>(element);
    case kInt8:
      return get<int8_t>(element);
    case kInt16:
      return get<int16_t>(element);
    case kInt32:
      return get<int32_t>(element);
    case kInt64:
      return get<int64_t>(element);
    case kFloat16:
      return opdock_float16_to_float(get<uint16_t>(element));
    case kBFloat16:
      return opdock_bfloat16_to_float(get<uint16_t>(element));
    case kFloat32:
      return get<float>(element);
    case kFloat64:
      break;
  }
  return get<double>(element);
}

inline void Scalar::store(void* element, DType dtype) const {
  // Straight from int64, because a stop at double would round twice.
  const float single = is_floating() ? static_cast<float>(abi_.as.f) : static_cast<float>(to_int());
  switch (dtype) {
    case kBool:
      put<bool>(element, to_bool());
      break;
    case kUInt8:
    case kInt8:
      put<uint8_t>(element, to_int());
      break;
    case kInt16:
      put<int16_t>(element, to_int());
      break;
    case kInt32:
      put<int32_t>(element, to_int());
      break;
    case kInt64:
      put<int64_t>(element, to_int());
      break;
    case kFloat16:
      put<uint16_t>(element, opdock_float_to_float16(single));
      break;
    case kBFloat16:
      put<uint16_t>(element, opdock_float_to_bfloat16(single));
      break;
    case kFloat32:
      put<float>(element, single);
      break;
    case kFloat64:
      put<double>(element, to_double());
      break;
  }
}

}  // namespace opdock
