// The one vector loop behind every pointwise operator and conversion. The guard opens again for
// each target.
#if defined(OPDOCK_ONEDNN_TILE_LOOP_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef OPDOCK_ONEDNN_TILE_LOOP_HPP
#undef OPDOCK_ONEDNN_TILE_LOOP_HPP
#else
#define OPDOCK_ONEDNN_TILE_LOOP_HPP
#endif

#include <algorithm>
#include <utility>

#include "loops/tiles.hpp"
#include "simd.hpp"

/// Follows the parameters of a lambda that takes or returns vectors.
#define OPDOCK_VECTOR_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {

/// A byte of 0 or 1 for each lane of a mask.
template <class D>
HWY_INLINE auto bytes_of_mask(D d, hn::Mask<D> mask) {
  const hn::Rebind<uint8_t, D> bytes;
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    return hn::IfThenElseZero(hn::RebindMask(bytes, mask), hn::Set(bytes, 1));
  } else {
    return hn::IfThenElseZero(hn::DemoteMaskTo(bytes, d, mask), hn::Set(bytes, 1));
  }
}

/// One input of a tile, read `kLanes` elements at a time.
template <class T, size_t kLanes>
class Reader {
 public:
  HWY_INLINE Reader(const Tile& tile, int k)
      : next_(tile.data[k]),
        wide_(kIsHalf<T> && ((tile.wide >> k) & 1U) != 0),
        repeated_(wide_ || ((tile.repeated >> k) & 1U) != 0) {}

  HWY_INLINE void start_row() {
    if (!repeated_) return;
    const hn::Rebind<Stored<T>, D> stored;
    each_ = wide_ ? hn::Set(D(), *reinterpret_cast<const Compute<T>*>(next_))
                  : widen<T>(D(), hn::Set(stored, *reinterpret_cast<const Stored<T>*>(next_)));
  }
  HWY_INLINE void skip(int64_t bytes) { next_ += bytes; }

  template <class... Count>
  HWY_INLINE auto operator()(int64_t i, Count... count) const {
    return repeated_ ? each_ : load(D(), reinterpret_cast<const T*>(next_) + i, count...);
  }

 private:
  using D = hn::FixedTag<Compute<T>, kLanes>;

  hn::Vec<D> each_ = hn::Zero(D());
  const char* next_;
  bool wide_;
  bool repeated_;
};

template <class Out, class... Ins, class F, size_t... K>
HWY_INLINE void loop_over(const Tile& tile, const F& f, std::index_sequence<K...> /*inputs*/) {
  constexpr int64_t kLanes =
      HWY_MAX_BYTES / std::max({sizeof(Compute<Out>), sizeof(Compute<Ins>)...});
  const hn::FixedTag<Compute<Out>, kLanes> d;
  const int64_t whole = tile.count & -kLanes;
  const int64_t rest = tile.count - whole;
  [&](Reader<Ins, kLanes>... in) OPDOCK_VECTOR_LAMBDA {
    char* next = tile.data[0];
    for (int64_t rows = tile.rows;;) {
      (in.start_row(), ...);
      Out* out = reinterpret_cast<Out*>(next);
      for (int64_t i = 0; i < whole; i += kLanes) store(d, f(in(i)...), out + i);
      if (rest != 0) store(d, f(in(whole, rest)...), out + whole, rest);
      if (--rows == 0) return;
      next += tile.row_steps[0];
      (in.skip(tile.row_steps[K + 1]), ...);
    }
  }(Reader<Ins, kLanes>(tile, K + 1)...);
}

/// Sets the tile's output to `f` of its inputs. `f` maps vectors of Compute<Ins>... to one of
/// Compute<Out>. All have the same number of lanes, and the widest is full.
template <class Out, class... Ins, class F>
HWY_INLINE void loop_over(const Tile& tile, const F& f) {
  loop_over<Out, Ins...>(tile, f, std::index_sequence_for<Ins...>());
}

}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
