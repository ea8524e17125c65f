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
  HWY_INLINE Reader(const Tile& tile, int k, Stored<T>* spare)
      : next_(tile.data[k]), spare_(spare), follows_(((tile.repeated >> k) & 1U) - 1) {}

  /// A repeated element is spread over `spare`, so that the loop needs no branch for it.
  HWY_INLINE void start_row() {
    row_ = reinterpret_cast<const T*>(next_);
    if (follows_ != 0) [[likely]] {
      return;
    }
    const hn::FixedTag<Stored<T>, kLanes> stored;
    hn::StoreU(hn::Set(stored, *reinterpret_cast<const Stored<T>*>(next_)), stored, spare_);
    row_ = reinterpret_cast<const T*>(spare_);
  }
  HWY_INLINE void skip(int64_t bytes) { next_ += bytes; }

  template <class... Count>
  HWY_INLINE auto operator()(int64_t i, Count... count) const {
    return load(hn::FixedTag<Compute<T>, kLanes>(), row_ + (i & follows_), count...);
  }

 private:
  const char* next_;
  const T* row_ = nullptr;
  Stored<T>* spare_;
  int64_t follows_;  ///< all ones, or zero for a repeated element
};

template <class Out, size_t kLanes, class F, size_t... K, class... Readers>
HWY_INLINE void loop_over_rows(const Tile& tile, const F& f, std::index_sequence<K...> /*inputs*/,
                               Readers... in) {
  const hn::FixedTag<Compute<Out>, kLanes> d;
  const int64_t whole = tile.count & -int64_t{kLanes};
  const int64_t rest = tile.count - whole;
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
}

template <class Out, class... Ins, class F, size_t... K>
HWY_INLINE void loop_over(const Tile& tile, const F& f, std::index_sequence<K...> inputs) {
  constexpr size_t kLanes =
      HWY_MAX_BYTES / std::max({sizeof(Compute<Out>), sizeof(Compute<Ins>)...});
  HWY_ALIGN char spare[sizeof...(Ins)][HWY_MAX_BYTES];
  loop_over_rows<Out, kLanes>(
      tile, f, inputs,
      Reader<Ins, kLanes>(tile, K + 1, reinterpret_cast<Stored<Ins>*>(spare[K]))...);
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
