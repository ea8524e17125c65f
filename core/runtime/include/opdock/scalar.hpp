#pragma once

#include <opdock/abi/values.h>
#include <opdock/dtype.hpp>
#include <opdock/export.hpp>

#include <concepts>

namespace opdock {

/// A bool, an int64 or a double. In type promotion only its category counts.
class Scalar {
 public:
  template <std::integral T>
  constexpr Scalar(T value)
      : abi_{std::same_as<T, bool> ? OPDOCK_BOOL : OPDOCK_INT, {.i = static_cast<int64_t>(value)}} {
  }
  template <std::floating_point T>
  constexpr Scalar(T value) : abi_{OPDOCK_FLOAT, {.f = static_cast<double>(value)}} {}

  constexpr bool is_floating() const { return abi_.kind == OPDOCK_FLOAT; }
  constexpr bool is_bool() const { return abi_.kind == OPDOCK_BOOL; }

  /// The dtype that holds it exactly.
  constexpr DType dtype() const {
    if (is_floating()) return kFloat64;
    return is_bool() ? kBool : kInt64;
  }

  constexpr double to_double() const {
    return is_floating() ? abi_.as.f : static_cast<double>(abi_.as.i);
  }
  /// Rounds towards zero. NaN and values out of range give the least int64.
  constexpr int64_t to_int() const {
    if (!is_floating()) return abi_.as.i;
    return abi_.as.f >= -0x1p63 && abi_.as.f < 0x1p63 ? static_cast<int64_t>(abi_.as.f) : INT64_MIN;
  }
  constexpr bool to_bool() const { return to_double() != 0; }

  constexpr const OpdockScalar& abi() const { return abi_; }

  /// Reads one element from host memory.
  OPDOCK_API static Scalar load(const void* element, DType dtype);
  /// Writes one element to host memory. Floats round to nearest, and integers wrap.
  OPDOCK_API void store(void* element, DType dtype) const;

 private:
  OpdockScalar abi_;
};

}  // namespace opdock
