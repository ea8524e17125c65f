#include "loops/sums.hpp"

#include <algorithm>

#include "loops/grain.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/sums.cpp"
#include <hwy/foreach_target.h>

#include "simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

template <class To, class From>
struct Adder {
  using Lane = Compute<From>;
  using D = hn::ScalableTag<Lane>;
  using V = hn::Vec<D>;
  static constexpr int64_t kLanes = hn::MaxLanes(D());
  static constexpr int64_t kBytes = kLanes * sizeof(From);
  static constexpr int64_t kStrip = 8192 / sizeof(Lane);
  static constexpr bool kLogical = std::is_same_v<From, bool>;

  static HWY_INLINE V add(V x, V y) { return kLogical ? hn::Or(x, y) : hn::Add(x, y); }

  static HWY_INLINE Lane add_lanes(V v) {
    if constexpr (kLogical) return !hn::AllTrue(D(), hn::Eq(v, hn::Zero(D())));
    return hn::ReduceSum(D(), v);
  }

  template <class Tag>
  static HWY_INLINE hn::Vec<Tag> divide(Tag d, hn::Vec<Tag> sum, int64_t divisor) {
    if constexpr (hwy::IsFloat<Lane>()) {
      if (divisor != 1) return hn::Div(sum, hn::Set(d, static_cast<Lane>(divisor)));
    }
    return sum;
  }

  static HWY_INLINE const From* at(const char* bytes) {
    return reinterpret_cast<const From*>(bytes);
  }

  /// The sum of `count` vectors that lie `step` bytes apart, as four chains that run side by side.
  template <class... Lanes>
  static HWY_INLINE V add_vectors(const char* from, int64_t count, int64_t step, Lanes... lanes) {
    const D d;
    V sum = hn::Zero(d);
    if (count >= 4) {
      V second = sum;
      V third = sum;
      V fourth = sum;
      for (; count >= 4; count -= 4, from += 4 * step) {
        sum = add(sum, load(d, at(from), lanes...));
        second = add(second, load(d, at(from + step), lanes...));
        third = add(third, load(d, at(from + (2 * step)), lanes...));
        fourth = add(fourth, load(d, at(from + (3 * step)), lanes...));
      }
      sum = add(add(sum, second), add(third, fourth));
    }
    for (; count > 0; --count, from += step) sum = add(sum, load(d, at(from), lanes...));
    return sum;
  }

  static void rows(const Sums& given) {
    const Sums sums = given;
    const hn::CappedTag<Lane, 1> one;
    const int64_t rest = sums.length & (kLanes - 1);
    const int64_t whole = (sums.length - rest) / kLanes;
    for (int64_t i = 0; i < sums.count; ++i) {
      const char* row = sums.from + (i * sums.step);
      V sum = rest == 0 ? hn::Zero(D()) : load(D(), at(row) + (whole * kLanes), rest);
      for (int64_t done = 0; done < whole; done += kLongestColumn) {
        sum = add(sum, add_vectors(row + (done * kBytes), std::min(whole - done, kLongestColumn),
                                   kBytes));
      }
      store(one, divide(one, hn::Set(one, add_lanes(sum)), sums.divisor),
            reinterpret_cast<To*>(sums.to) + i);
    }
  }

  /// Adds a band of rows at a time, so that memory is read in a few long streams.
  static void columns(const Sums& given) {
    const Sums sums = given;
    const D d;
    constexpr int64_t kBand = 8;
    To* to = reinterpret_cast<To*>(sums.to);
    const int64_t whole = sums.count & -kLanes;
    HWY_ALIGN Lane totals[kStrip];
    for (int64_t first = 0; first < whole; first += kStrip) {
      const int64_t width = std::min(kStrip, whole - first);
      for (int64_t done = 0, left = sums.length;; done += kBand, left -= kBand) {
        const From* band = at(sums.from + (done * sums.step)) + first;
        for (int64_t i = 0; i < width; i += kLanes) {
          const auto* top = reinterpret_cast<const char*>(band + i);
          V sum = left >= kBand ? add_vectors(top, kBand, sums.step)
                                : add_vectors(top, left, sums.step);
          if (done > 0) sum = add(sum, hn::Load(d, totals + i));
          if (left > kBand) {
            hn::Store(sum, d, totals + i);
          } else {
            store(d, divide(d, sum, sums.divisor), to + first + i);
          }
        }
        if (left <= kBand) break;
      }
    }
    const int64_t rest = sums.count - whole;
    if (rest == 0) return;
    // Partial loads are slow, and only the last rows need them: a full one ends before they do.
    const char* top = sums.from + (whole * sizeof(From));
    const int64_t early = sums.length <= 2 * kBand || sums.step == 0
                              ? 0
                              : std::max<int64_t>(sums.length - divide_up(kBytes, sums.step), 0);
    const V sum = add(add_vectors(top, early, sums.step),
                      add_vectors(top + (early * sums.step), sums.length - early, sums.step, rest));
    store(d, divide(d, sum, sums.divisor), to + whole, rest);
  }
};

}  // namespace

template <class To, class From>
SumLoops loops_for() {
  return {&Adder<To, From>::rows, &Adder<To, From>::columns};
}

}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
opdock::onednn::SumLoops opdock::onednn::sum_loops(Isa isa, plugin::DType from, plugin::DType to) {
  return plugin::with_type(from == plugin::f32 ? to : from, [&]<class T>() {
    if constexpr (HWY_NAMESPACE::kIsHalf<T>) {
      if (from == plugin::f32) return OPDOCK_FOR_ISA(isa, loops_for<T, float>)();
      if (to == plugin::f32) return OPDOCK_FOR_ISA(isa, loops_for<float, T>)();
    }
    using Lane = std::conditional_t<std::is_same_v<T, int8_t>, uint8_t, T>;
    return OPDOCK_FOR_ISA(isa, loops_for<Lane, Lane>)();
  });
}
#endif
