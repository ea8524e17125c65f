// Loops over the vectors of an array, for code that Highway compiles once for each target.
#if defined(OPDOCK_ONEDNN_LAYERS_VECTORS_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef OPDOCK_ONEDNN_LAYERS_VECTORS_HPP
#undef OPDOCK_ONEDNN_LAYERS_VECTORS_HPP
#else
#define OPDOCK_ONEDNN_LAYERS_VECTORS_HPP
#endif

#include <algorithm>
#include <limits>
#include <utility>

#include "simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {

template <class D>
inline constexpr int64_t kLanes = hn::MaxLanes(D());

template <class T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();

/// In place of a count of lanes: all of them, known at compile time.
struct Whole {};

template <class D, class T>
HWY_INLINE hn::Vec<D> load(D d, const T* from, Whole /*count*/) {
  return load(d, from);
}

template <class D, class T>
HWY_INLINE void store(D d, hn::Vec<D> v, T* to, Whole /*count*/) {
  store(d, v, to);
}

/// The first `count` lanes of `v`, and then `rest`.
template <class D>
HWY_INLINE hn::Vec<D> first_lanes(D d, hn::Vec<D> v, int64_t count, hn::TFromD<D> rest) {
  return hn::IfThenElse(hn::FirstN(d, count), v, hn::Set(d, rest));
}

template <class D>
HWY_INLINE hn::Vec<D> first_lanes(D /*d*/, hn::Vec<D> v, Whole /*count*/, hn::TFromD<D> /*rest*/) {
  return v;
}

/// Calls `body(i, count)` for each vector of an array, where `count` is Whole or a number.
template <class D, class Body>
HWY_INLINE void each_vector(D /*d*/, int64_t size, const Body& body) {
  int64_t i = 0;
  for (; i + kLanes<D> <= size; i += kLanes<D>) body(i, Whole());
  if (i < size) body(i, size - i);
}

/// The same with `body.operator()<Vectors>(i, count)`, for N whole vectors at a time and then one.
template <int N, class D, class Body>
HWY_INLINE void each_group(D d, int64_t size, const Body& body) {
  int64_t done = 0;
  for (; done + N * kLanes<D> <= size; done += N * kLanes<D>) {
    body.template operator()<N>(done, Whole());
  }
  each_vector(d, size - done, [&](int64_t i, auto count) HWY_ATTR {
    body.template operator()<1>(done + i, count);
  });
}

/// Calls `body(i)` for each i below N, unrolled, so that arrays indexed by it stay in registers.
template <int N, class Body>
HWY_INLINE void unrolled(const Body& body) {
#pragma GCC unroll 16
  for (int i = 0; i < N; ++i) body(i);
}

}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
