// Loads, stores and arithmetic for code that Highway compiles once for each instruction set. It is
// included after <hwy/foreach_target.h>, and its guard opens again for each target.
#if defined(OPDOCK_ONEDNN_SIMD_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef OPDOCK_ONEDNN_SIMD_HPP
#undef OPDOCK_ONEDNN_SIMD_HPP
#else
#define OPDOCK_ONEDNN_SIMD_HPP
#endif

#include <hwy/highway.h>
#include <opdock/plugin/dtype.hpp>

#include <type_traits>

#include "pack.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {

template <class T>
inline constexpr bool kIsHalf =
    std::is_same_v<T, plugin::Float16> || std::is_same_v<T, plugin::BFloat16>;

/// The lane type that elements of type T are computed in.
template <class T>
using Compute =
    std::conditional_t<kIsHalf<T>, float, std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>>;

/// The lane type that holds an element of type T as it lies in memory.
template <class T>
using Stored = std::conditional_t<kIsHalf<T>, uint16_t, Compute<T>>;

template <class T, class D>
HWY_INLINE hn::Vec<D> widen(D d, hn::Vec<hn::Rebind<Stored<T>, D>> stored) {
  if constexpr (std::is_same_v<T, plugin::Float16>) {
    const auto v = hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), stored));
    if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) return v;
    // With no instruction for it, Highway reads infinities and NaNs as numbers from 2^16.
    const auto special = hn::Ge(hn::Abs(v), hn::Set(d, 0x1p16F));
    return hn::Or(v, hn::IfThenElseZero(special, hn::Inf(d)));
  } else if constexpr (std::is_same_v<T, plugin::BFloat16>) {
    return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::bfloat16_t, D>(), stored));
  } else {
    return stored;
  }
}

/// Rounds to nearest, ties to even.
template <class T, class D>
HWY_INLINE hn::Vec<hn::Rebind<Stored<T>, D>> narrow(D /*d*/, hn::Vec<D> v) {
  const hn::Rebind<Stored<T>, D> stored;
  if constexpr (std::is_same_v<T, plugin::Float16>) {
    return hn::BitCast(stored, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), v));
  } else if constexpr (std::is_same_v<T, plugin::BFloat16>) {
    return hn::BitCast(stored, hn::DemoteTo(hn::Rebind<hwy::bfloat16_t, D>(), v));
  } else if constexpr (std::is_same_v<T, bool>) {
    return hn::Min(v, hn::Set(stored, 1));
  } else {
    return v;
  }
}

// Before AVX-512, a partial load or store is a tree of branches, too large to repeat.
#undef OPDOCK_PARTIAL
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
#define OPDOCK_PARTIAL HWY_INLINE
#else
#define OPDOCK_PARTIAL HWY_NOINLINE
#endif

/// A vector of elements, at any alignment. D's lanes are Compute<T>.
template <class D, class T>
HWY_INLINE hn::Vec<D> load(D d, const T* from) {
  const hn::Rebind<Stored<T>, D> stored;
  return widen<T>(d, hn::LoadU(stored, reinterpret_cast<const Stored<T>*>(from)));
}

/// The same for no more than `count` elements. The other lanes are zero.
template <class D, class T>
OPDOCK_PARTIAL hn::Vec<D> load(D d, const T* from, int64_t count) {
  const hn::Rebind<Stored<T>, D> stored;
  return widen<T>(d, hn::LoadN(stored, reinterpret_cast<const Stored<T>*>(from), count));
}

template <class D, class T>
HWY_INLINE void store(D d, hn::Vec<D> v, T* to) {
  hn::StoreU(narrow<T>(d, v), hn::Rebind<Stored<T>, D>(), reinterpret_cast<Stored<T>*>(to));
}

/// The same for no more than `count` elements.
template <class D, class T>
OPDOCK_PARTIAL void store(D d, hn::Vec<D> v, T* to, int64_t count) {
  hn::StoreN(narrow<T>(d, v), hn::Rebind<Stored<T>, D>(), reinterpret_cast<Stored<T>*>(to), count);
}

/// e^x for a full vector of floats or doubles, to about 1 ulp, for any x.
template <class V>
HWY_INLINE V exp(V x) {
  return element::exp(element::Pack<hn::TFromV<V>>(x)).lanes;
}

}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
