#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace opdock {

/// Within a category, a later dtype is never narrower than an earlier one.
enum class DType : uint8_t {
  kBool,
  kUInt8,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
};
using enum DType;

inline constexpr DType kDTypes[] = {kBool,  kUInt8,   kInt8,     kInt16,   kInt32,
                                    kInt64, kFloat16, kBFloat16, kFloat32, kFloat64};

/// A result can be written to a tensor of its own category or a later one.
enum class Category : uint8_t { kBool, kIntegral, kFloating };

namespace detail {

struct DTypeInfo {
  std::string_view name;
  DLDataType dlpack;
};

inline constexpr DTypeInfo kDTypeInfo[] = {
    {"bool", {kDLBool, 8, 1}},      {"uint8", {kDLUInt, 8, 1}},
    {"int8", {kDLInt, 8, 1}},       {"int16", {kDLInt, 16, 1}},
    {"int32", {kDLInt, 32, 1}},     {"int64", {kDLInt, 64, 1}},
    {"float16", {kDLFloat, 16, 1}}, {"bfloat16", {kDLBfloat, 16, 1}},
    {"float32", {kDLFloat, 32, 1}}, {"float64", {kDLFloat, 64, 1}},
};

}  // namespace detail

constexpr std::string_view name(DType dtype) {
  return detail::kDTypeInfo[static_cast<size_t>(dtype)].name;
}

constexpr DLDataType to_dlpack(DType dtype) {
  return detail::kDTypeInfo[static_cast<size_t>(dtype)].dlpack;
}

/// Empty for a dtype that Opdock does not have.
constexpr std::optional<DType> from_dlpack(DLDataType dlpack) {
  for (const DType dtype : kDTypes) {
    const DLDataType known = to_dlpack(dtype);
    if (known.code == dlpack.code && known.bits == dlpack.bits && dlpack.lanes == 1) return dtype;
  }
  return std::nullopt;
}

constexpr std::optional<DType> parse_dtype(std::string_view text) {
  for (const DType dtype : kDTypes) {
    if (name(dtype) == text) return dtype;
  }
  return std::nullopt;
}

constexpr int64_t element_size(DType dtype) { return to_dlpack(dtype).bits / 8; }
constexpr bool is_floating(DType dtype) { return dtype >= kFloat16; }
constexpr bool is_half(DType dtype) { return dtype == kFloat16 || dtype == kBFloat16; }

constexpr Category category(DType dtype) {
  if (dtype == kBool) return Category::kBool;
  return is_floating(dtype) ? Category::kFloating : Category::kIntegral;
}

/// What a plain number of this category becomes when no tensor decides.
constexpr DType default_dtype(Category of) {
  if (of == Category::kBool) return kBool;
  return of == Category::kFloating ? kFloat32 : kInt64;
}

constexpr bool can_cast(DType from, DType to) { return category(from) <= category(to); }

/// The narrowest dtype that serves both, by ATen's table.
constexpr DType promote_types(DType a, DType b) {
  const DType low = a < b ? a : b;
  const DType high = a < b ? b : a;
  if (low == kUInt8 && high == kInt8) return kInt16;
  if (low == kFloat16 && high == kBFloat16) return kFloat32;
  return high;
}

/// The dtype of a C++ arithmetic type.
template <class T>
constexpr DType dtype_of() {
  static_assert(
      std::is_arithmetic_v<T> && sizeof(T) <= 8 && (std::is_signed_v<T> || sizeof(T) == 1),
      "no dtype has this element type");
  if (std::is_same_v<T, bool>) return kBool;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? kFloat32 : kFloat64;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? kInt8 : kUInt8;
  if (sizeof(T) == 2) return kInt16;
  return sizeof(T) == 4 ? kInt32 : kInt64;
}

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(DType dtype) : bits_(1U << static_cast<uint32_t>(dtype)) {}
  static constexpr DTypeSet from_bits(uint32_t bits) {
    DTypeSet set;
    set.bits_ = bits;
    return set;
  }

  constexpr uint32_t bits() const { return bits_; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool contains(DTypeSet other) const { return (other.bits_ & ~bits_) == 0; }
  constexpr DTypeSet operator|(DTypeSet other) const { return from_bits(bits_ | other.bits_); }
  constexpr DTypeSet operator&(DTypeSet other) const { return from_bits(bits_ & other.bits_); }
  constexpr bool operator==(const DTypeSet&) const = default;

 private:
  uint32_t bits_ = 0;
};

inline constexpr DTypeSet kIntegralDTypes = DTypeSet(kUInt8) | kInt8 | kInt16 | kInt32 | kInt64;
inline constexpr DTypeSet kFloatingDTypes = DTypeSet(kFloat16) | kBFloat16 | kFloat32 | kFloat64;
inline constexpr DTypeSet kAllDTypes = kIntegralDTypes | kFloatingDTypes | kBool;

}  // namespace opdock
