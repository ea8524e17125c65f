#pragma once

#include <opdock/abi/half.h>
#include <opdock/plugin/error.hpp>

#include <initializer_list>

namespace opdock::plugin {

/// The element type of float16. Arithmetic goes through float.
struct Float16 {
  uint16_t bits;
  Float16() = default;
  explicit Float16(float value) : bits(opdock_float_to_float16(value)) {}
  operator float() const { return opdock_float16_to_float(bits); }
};

/// The element type of bfloat16. Arithmetic goes through float.
struct BFloat16 {
  uint16_t bits;
  BFloat16() = default;
  explicit BFloat16(float value) : bits(opdock_float_to_bfloat16(value)) {}
  operator float() const { return opdock_bfloat16_to_float(bits); }
};

/// A DLPack dtype of one lane, as its code and then its bits.
enum DType : uint16_t {
  boolean = kDLBool | 8 << 8,
  u8 = kDLUInt | 8 << 8,
  i8 = kDLInt | 8 << 8,
  i16 = kDLInt | 16 << 8,
  i32 = kDLInt | 32 << 8,
  i64 = kDLInt | 64 << 8,
  f16 = kDLFloat | 16 << 8,
  bf16 = kDLBfloat | 16 << 8,
  f32 = kDLFloat | 32 << 8,
  f64 = kDLFloat | 64 << 8,
};

constexpr DType from_dlpack(DLDataType dtype) {
  return static_cast<DType>(dtype.code | dtype.bits << 8);
}
constexpr DLDataType to_dlpack(DType dtype) {
  return {static_cast<uint8_t>(dtype & 0xFF), static_cast<uint8_t>(dtype >> 8), 1};
}
constexpr int64_t element_size(DType dtype) { return dtype >> 11; }
constexpr bool is_floating(DType dtype) {
  return (dtype & 0xFF) == kDLFloat || (dtype & 0xFF) == kDLBfloat;
}

/// A set of dtypes.
struct DTypes {
  DLDataType items[16] = {};
  size_t count = 0;

  constexpr DTypes() = default;
  constexpr DTypes(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) {
      if (!contains(dtype)) items[count++] = to_dlpack(dtype);
    }
  }
  constexpr bool contains(DType dtype) const {
    for (size_t i = 0; i < count; ++i) {
      if (from_dlpack(items[i]) == dtype) return true;
    }
    return false;
  }
};

/// Calls `f.operator()<T>()` with the element type of a floating dtype.
template <class F>
decltype(auto) with_floating_type(DType dtype, F&& f) {
  if (dtype == f32) return f.template operator()<float>();
  if (dtype == f64) return f.template operator()<double>();
  if (dtype == f16) return f.template operator()<Float16>();
  if (dtype == bf16) return f.template operator()<BFloat16>();
  fail(OPDOCK_UNSUPPORTED, "no element type for DLPack code %d with %d bits", dtype & 0xFF,
       dtype >> 8);
}

/// Calls `f.operator()<T>()` with the element type of any dtype.
template <class F>
decltype(auto) with_type(DType dtype, F&& f) {
  if (dtype == i64) return f.template operator()<int64_t>();
  if (dtype == i32) return f.template operator()<int32_t>();
  if (dtype == i16) return f.template operator()<int16_t>();
  if (dtype == i8) return f.template operator()<int8_t>();
  if (dtype == u8) return f.template operator()<uint8_t>();
  if (dtype == boolean) return f.template operator()<bool>();
  return with_floating_type(dtype, f);
}

}  // namespace opdock::plugin
