// Arithmetic and choices on sizes, for code that serves both int64 and SymInt. Each plain
// comparison of a SymInt narrows the sizes that a trace accepts, and these narrow them less.
#pragma once

#include <opdock/fail.hpp>
#include <opdock/shape_env.hpp>

namespace opdock::shape {

// For numbers that come straight from the caller.
inline int64_t checked_mul(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail("a size of {} times {} is too large", a, b);
  return product;
}

inline int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail("a size of {} plus {} is too large", a, b);
  return sum;
}

inline SymInt checked_mul(SymInt a, SymInt b) { return a * b; }
inline SymInt checked_add(SymInt a, SymInt b) { return a + b; }

inline int64_t sym_min(int64_t a, int64_t b) { return a < b ? a : b; }
inline int64_t sym_max(int64_t a, int64_t b) { return a < b ? b : a; }

/// For a shortcut that it is never wrong to pass by. It records no guard.
inline bool always_equal(int64_t a, int64_t b) { return a == b; }
inline bool always_equal(SymInt a, SymInt b) {
  return a.bits() == b.bits() || SymInt::always(SymOp::kEq, a, b);
}

/// For one of several conditions of which any is enough. It records a guard only if it is true.
inline bool confirms_equal(int64_t a, int64_t b) { return a == b; }
inline bool confirms_equal(SymInt a, SymInt b) {
  return a.bits() == b.bits() || (a.hint() == b.hint() && a == b);
}

/// Whether a dimension of `size` broadcasts to `target`.
template <class Int>
bool stretches_to(const Int& size, const Int& target) {
  return always_equal(size, 1) || confirms_equal(size, target) || confirms_equal(size, 1);
}

/// A scope whose comparisons decide only strides, or between a view and a copy.
template <class Int>
struct DecidingLayout {
  DecidingLayout() {}  // NOLINT(modernize-use-equals-default): a trivial one is "unused"
};
template <>
struct DecidingLayout<SymInt> : LayoutOnlyGuards {};

}  // namespace opdock::shape
