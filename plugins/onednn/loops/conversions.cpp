#include "loops/copy.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/conversions.cpp"
#include <hwy/foreach_target.h>

#include "loops/tile_loop.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

/// Rounds once, or wraps.
template <class To, class V>
HWY_INLINE auto cast(V v) {
  using From = hn::TFromV<V>;
  const hn::DFromV<V> from;
  const hn::Rebind<To, hn::DFromV<V>> to;
  if constexpr (std::is_same_v<To, From>) {
    return v;
  } else if constexpr (hwy::IsFloat<To>() != hwy::IsFloat<From>() &&
                       std::min(sizeof(To), sizeof(From)) < 4) {
    return cast<To>(cast<int32_t>(v));
  } else if constexpr (hwy::IsFloat<To>()) {
    if constexpr (sizeof(To) > sizeof(From)) return hn::PromoteTo(to, v);
    if constexpr (sizeof(To) == sizeof(From)) return hn::ConvertTo(to, v);
    if constexpr (sizeof(To) < sizeof(From)) return hn::DemoteTo(to, v);
  } else if constexpr (hwy::IsFloat<From>()) {
    if constexpr (sizeof(To) > sizeof(From)) return hn::PromoteInRangeTo(to, v);
    if constexpr (sizeof(To) == sizeof(From)) return hn::ConvertInRangeTo(to, v);
    if constexpr (sizeof(To) < sizeof(From)) return hn::DemoteInRangeTo(to, v);
  } else if constexpr (sizeof(To) > sizeof(From)) {
    return hn::PromoteTo(to, v);
  } else if constexpr (sizeof(To) == sizeof(From)) {
    return hn::BitCast(to, v);
  } else {
    const auto bits = hn::BitCast(hn::RebindToUnsigned<decltype(from)>(), v);
    return hn::BitCast(to, hn::TruncateTo(hn::RebindToUnsigned<decltype(to)>(), bits));
  }
}

template <class To, class From>
void convert(const Tile& tile, const OpdockScalar* /*attributes*/) {
  if constexpr (std::is_same_v<To, bool>) {
    loop_over<uint8_t, From>(tile, [](auto v) OPDOCK_VECTOR_LAMBDA {
      const hn::DFromV<decltype(v)> d;
      return bytes_of_mask(d, hn::Not(hn::Eq(v, hn::Zero(d))));  // hn::Ne is false for NaN
    });
  } else {
    loop_over<To, From>(tile, [](auto v) OPDOCK_VECTOR_LAMBDA { return cast<Compute<To>>(v); });
  }
}

}  // namespace

/// Pairs that do the same to their bits share a loop.
template <class To, class From>
Loop converter_for() {
  if constexpr (std::is_same_v<To, From>) {
    using Bits = hwy::UnsignedFromSize<sizeof(To)>;
    return &convert<Bits, Bits>;
  } else if constexpr (std::is_same_v<From, bool>) {
    return converter_for<To, uint8_t>();
  } else if constexpr (std::is_same_v<To, int8_t>) {
    return converter_for<uint8_t, From>();
  } else {
    return &convert<To, From>;
  }
}

}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opdock::onednn::Loop opdock::onednn::converter(Isa isa, plugin::DType from, plugin::DType to) {
  return plugin::with_type(from, [&]<class From>() {
    return plugin::with_type(
        to, [&]<class To>() { return OPDOCK_FOR_ISA(isa, converter_for<To, From>)(); });
  });
}
#endif
