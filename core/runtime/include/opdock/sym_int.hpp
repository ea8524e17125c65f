// Sizes that may be expressions of symbols.
#pragma once

#include <opdock/list.hpp>

#include <cstdint>

namespace opdock {

/// What a size mode can see. The comparisons give 0 or 1.
enum class SymOp : uint8_t { kAdd, kSub, kMul, kFloorDiv, kMod, kMin, kMax, kEq, kNe, kLt, kLe };

/// A plain int64, or the name of an expression that a ShapeEnv owns. It is copied as a number, so a
/// list of int64 is a list of SymInt. The names are the numbers whose top byte is 0x81, which are
/// below -9e18 and so are no size or index.
///
/// `/` and `%` round down, as in Python. Overflow and division by zero are errors. A comparison
/// answers for the example values, and records a guard unless the answer holds for all values.
class SymInt {
 public:
  /// Uninitialised, as an int64 is.
  SymInt() = default;
  constexpr SymInt(int64_t bits) : bits_(bits) {}

  constexpr bool is_symbolic() const { return static_cast<uint64_t>(bits_) >> 56U == kTag; }
  /// The number, or the expression's name. Equal expressions have equal names.
  constexpr int64_t bits() const { return bits_; }

  /// The value in the example, with no guard: nothing that a trace records may depend on it.
  int64_t hint() const { return is_symbolic() ? symbolic_hint() : bits_; }
  /// The value in the example, with a guard that it is always that.
  int64_t specialize() const { return is_symbolic() ? symbolic_specialize() : bits_; }
  explicit operator int64_t() const { return specialize(); }
  explicit operator double() const { return static_cast<double>(specialize()); }

  /// Goes through this thread's size modes if an operand is symbolic.
  OPDOCK_API static SymInt apply(SymOp op, SymInt a, SymInt b);
  /// Whether a comparison is true for all values of the symbols. It records no guard.
  static bool always(SymOp comparison, SymInt a, SymInt b) {
    if (!plain(a, b)) return symbolic_always(comparison, a, b);
    if (comparison == SymOp::kEq) return a.bits_ == b.bits_;
    if (comparison == SymOp::kNe) return a.bits_ != b.bits_;
    return comparison == SymOp::kLt ? a.bits_ < b.bits_ : a.bits_ <= b.bits_;
  }

  friend SymInt operator+(SymInt a, SymInt b) {
    int64_t sum = 0;
    if (plain(a, b) && !__builtin_add_overflow(a.bits_, b.bits_, &sum)) return sum;
    return apply(SymOp::kAdd, a, b);
  }
  friend SymInt operator-(SymInt a, SymInt b) {
    int64_t difference = 0;
    if (plain(a, b) && !__builtin_sub_overflow(a.bits_, b.bits_, &difference)) return difference;
    return apply(SymOp::kSub, a, b);
  }
  friend SymInt operator*(SymInt a, SymInt b) {
    int64_t product = 0;
    if (plain(a, b) && !__builtin_mul_overflow(a.bits_, b.bits_, &product)) return product;
    return apply(SymOp::kMul, a, b);
  }
  // Names are negative.
  friend SymInt operator/(SymInt a, SymInt b) {
    return a.bits_ >= 0 && b.bits_ > 0 ? a.bits_ / b.bits_ : apply(SymOp::kFloorDiv, a, b);
  }
  friend SymInt operator%(SymInt a, SymInt b) {
    return a.bits_ >= 0 && b.bits_ > 0 ? a.bits_ % b.bits_ : apply(SymOp::kMod, a, b);
  }
  SymInt operator-() const { return 0 - *this; }
  SymInt& operator+=(SymInt other) { return *this = *this + other; }
  SymInt& operator-=(SymInt other) { return *this = *this - other; }
  SymInt& operator*=(SymInt other) { return *this = *this * other; }

  /// Unlike std::min and std::max, these record no guard.
  friend SymInt sym_min(SymInt a, SymInt b) {
    return plain(a, b) ? (a.bits_ < b.bits_ ? a : b) : apply(SymOp::kMin, a, b);
  }
  friend SymInt sym_max(SymInt a, SymInt b) {
    return plain(a, b) ? (a.bits_ < b.bits_ ? b : a) : apply(SymOp::kMax, a, b);
  }

  friend bool operator==(SymInt a, SymInt b) {
    return a.bits_ == b.bits_ || (!plain(a, b) && apply(SymOp::kEq, a, b).bits_ != 0);
  }
  friend bool operator<(SymInt a, SymInt b) {
    return plain(a, b) ? a.bits_ < b.bits_ : apply(SymOp::kLt, a, b).bits_ != 0;
  }
  friend bool operator<=(SymInt a, SymInt b) {
    return plain(a, b) ? a.bits_ <= b.bits_ : apply(SymOp::kLe, a, b).bits_ != 0;
  }
  friend bool operator>(SymInt a, SymInt b) { return b < a; }
  friend bool operator>=(SymInt a, SymInt b) { return b <= a; }

  static constexpr uint64_t kTag = 0x81;

 private:
  static constexpr bool plain(SymInt a, SymInt b) { return !a.is_symbolic() && !b.is_symbolic(); }

  OPDOCK_API int64_t symbolic_hint() const;
  OPDOCK_API int64_t symbolic_specialize() const;
  OPDOCK_API static bool symbolic_always(SymOp comparison, SymInt a, SymInt b);

  int64_t bits_;
};

using SymDims = BasicDims<SymInt>;

/// A `SymInt[]` parameter. It accepts all that an IntList does, and the same with SymInt items.
class SymIntList : public ListRef<SymInt> {
 public:
  using ListRef::ListRef;
  constexpr SymIntList() = default;
  constexpr SymIntList(ListRef<SymInt> items) : ListRef(items) {}
  constexpr SymIntList(std::initializer_list<SymInt> items) : ListRef(items) {}
  SymIntList(const int64_t& item) : SymIntList(IntList(item)) {}
  template <class Container>
    requires requires(const Container& c) {
      { c.data() } -> std::convertible_to<const int64_t*>;
    }
  SymIntList(const Container& items)
      : ListRef(reinterpret_cast<const SymInt*>(items.data()), items.size()) {}

  bool is_symbolic() const {
    bool any = false;
    for (const SymInt item : *this) any |= item.is_symbolic();
    return any;
  }
  /// The items' bits, which are their values unless `is_symbolic()`.
  IntList bits() const { return {reinterpret_cast<const int64_t*>(data()), size()}; }
};

/// A `SymInt[]?` parameter.
class OptionalSymIntList : public std::optional<SymIntList> {
 public:
  constexpr OptionalSymIntList() = default;
  constexpr OptionalSymIntList(std::nullopt_t /*none*/) {}
  constexpr OptionalSymIntList(std::initializer_list<SymInt> items) : optional(SymIntList(items)) {}
  OptionalSymIntList(const int64_t& item) : optional(SymIntList(item)) {}
  template <class Container>
    requires requires(const Container& c) { c.data(); }
  OptionalSymIntList(const Container& items) : optional(SymIntList(items)) {}
};

}  // namespace opdock
