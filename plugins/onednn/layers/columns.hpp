// Reads one tap of neighbouring windows at once, for code that Highway compiles for each target.
#if defined(OPDOCK_ONEDNN_LAYERS_COLUMNS_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef OPDOCK_ONEDNN_LAYERS_COLUMNS_HPP
#undef OPDOCK_ONEDNN_LAYERS_COLUMNS_HPP
#else
#define OPDOCK_ONEDNN_LAYERS_COLUMNS_HPP
#endif

#include "vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {

/// The dense images that rows come from. Any address in them may be read.
template <class T>
struct Images {
  const T* begin;
  const T* end;
};

/// The columns `first`, `first + step` and so on, one to a lane, of rows of `width` elements.
/// `Step` is the step if that is 1 or 2, and otherwise 0.
template <class D, int Step>
class Columns {
 public:
  using T = hn::TFromD<D>;
  using V = hn::Vec<D>;
  using Positions = hn::RebindToSigned<D>;

  HWY_INLINE Columns(int64_t first, int64_t step, int64_t width)
      : first_(first),
        step_(step),
        width_(width),
        low_(within(hn::Iota(Positions(), static_cast<Position>(first)))),
        high_(within(hn::Iota(Positions(), static_cast<Position>(first + kLanes<D>)))) {}

  HWY_INLINE hn::Vec<Positions> positions() const {
    const Positions di;
    return hn::MulAdd(hn::Iota(di, 0), hn::Set(di, static_cast<Position>(step_)),
                      hn::Set(di, static_cast<Position>(first_)));
  }
  /// The lanes that are not padding.
  HWY_INLINE hn::Mask<D> inside() const { return within(positions()); }

  /// Lanes in the padding hold `fill`.
  HWY_INLINE V read(const Images<T>& images, const T* row, V fill) const {
    const T* start = row + first_;
    if (Step == 0 || (HWY_MEM_OPS_MIGHT_FAULT &&
                      (start < images.begin || start + Step * kLanes<D> > images.end))) {
      return read_each(row, first_, step_, width_, fill);
    }
    const V low = hn::MaskedLoadOr(fill, low_, D(), start);
    if constexpr (Step == 1) return low;
    return hn::ConcatEven(D(), hn::MaskedLoadOr(fill, high_, D(), start + kLanes<D>), low);
  }

 private:
  using Position = hn::TFromD<Positions>;

  HWY_INLINE hn::Mask<D> within(hn::Vec<Positions> at) const {
    const hn::RebindToUnsigned<D> du;
    const auto width = hn::Set(du, static_cast<hn::TFromD<decltype(du)>>(width_));
    return hn::RebindMask(D(), hn::Lt(hn::BitCast(du, at), width));
  }

  static HWY_NOINLINE V read_each(const T* row, int64_t at, int64_t step, int64_t width, V fill) {
    HWY_ALIGN T lanes[kLanes<D>];
    hn::Store(fill, D(), lanes);
    for (int64_t i = 0; i < kLanes<D> && at < width; ++i, at += step) {
      if (at >= 0) lanes[i] = row[at];
    }
    return hn::Load(D(), lanes);
  }

  int64_t first_;
  int64_t step_;
  int64_t width_;
  hn::Mask<D> low_;  // of the two vectors that start at `first_`
  hn::Mask<D> high_;
};

/// Calls `body.operator()<Step>()` with the `Step` of Columns for this step.
template <class Body>
HWY_INLINE void with_step(int64_t step, const Body& body) {
  if (step == 1) {
    body.template operator()<1>();
  } else if (step == 2) {
    body.template operator()<2>();
  } else {
    body.template operator()<0>();
  }
}

}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
