// Sums and maxima along the rows of a dense matrix, for code that Highway compiles for each target.
#if defined(OPDOCK_ONEDNN_LAYERS_ROWS_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef OPDOCK_ONEDNN_LAYERS_ROWS_HPP
#undef OPDOCK_ONEDNN_LAYERS_ROWS_HPP
#else
#define OPDOCK_ONEDNN_LAYERS_ROWS_HPP
#endif

#include <bit>

#include "vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {

/// Combines `term(i, count)` over the vectors of a row, lane by lane. It works in a tree of three
/// levels, which hides latency and keeps a long sum accurate.
template <class D, class Term, class Combine>
HWY_INLINE hn::Vec<D> fold(D d, int64_t size, hn::TFromD<D> neutral, const Term& term,
                           const Combine& combine) {
  constexpr int64_t kStep = 4 * kLanes<D>;
  constexpr int64_t kRun = 64 * kStep;
  auto total = hn::Set(d, neutral);
  int64_t i = 0;
  while (i + kStep <= size) {
    auto run = hn::Set(d, neutral);
    for (const int64_t end = std::min(i + kRun, size); i + kStep <= end; i += kStep) {
      hn::Vec<D> v[4];
      unrolled<4>([&](int k) HWY_ATTR { v[k] = term(i + k * kLanes<D>, Whole()); });
      run = combine(run, combine(combine(v[0], v[1]), combine(v[2], v[3])));
    }
    total = combine(total, run);
  }
  each_vector(d, size - i, [&](int64_t rest, auto count) HWY_ATTR {
    total = combine(total, first_lanes(d, term(i + rest, count), count, neutral));
  });
  return total;
}

/// The sum of a row's terms, in every lane.
template <class D, class Term>
HWY_INLINE hn::Vec<D> row_sum(D d, int64_t size, const Term& term) {
  return hn::SumOfLanes(
      d, fold(d, size, 0, term, [](auto a, auto b) HWY_ATTR { return hn::Add(a, b); }));
}

/// Rows no longer than a vector, several to a vector. Each has a slot whose width is a power of
/// two, so that one butterfly of shuffles reduces them all.
template <class D>
class ShortRows {
 public:
  using V = hn::Vec<D>;

  HWY_INLINE explicit ShortRows(int64_t size)
      : size_(size),
        shift_(std::bit_width(static_cast<uint64_t>(size - 1))),
        place_(hn::And(lane(), hn::Set(di(), (1 << shift_) - 1))),
        used_(hn::RebindMask(D(), hn::Lt(place_, hn::Set(di(), static_cast<Index>(size))))) {}

  /// How many rows a vector holds.
  HWY_INLINE int64_t count() const { return kLanes<D> >> shift_; }

  /// Loads `rows` rows into their slots. Other lanes hold anything.
  template <class T>
  HWY_INLINE V read(const T* from, int64_t rows) const {
    if (is_tight() && rows == count()) return load(D(), from);
    const auto start =
        hn::Mul(hn::ShiftRightSame(lane(), shift_), hn::Set(di(), static_cast<Index>(size_)));
    return pick(load(D(), from, rows * size_), hn::Add(start, place_));
  }

  template <class T>
  HWY_INLINE void write(V v, T* to, int64_t rows) const {
    if (is_tight() && rows == count()) {
      store(D(), v, to);
    } else {
      store(D(), hn::Compress(v, used_), to, rows * size_);
    }
  }

  /// One row, in every slot.
  template <class T>
  HWY_INLINE V repeat(const T* row) const {
    return pick(load(D(), row, size_), place_);
  }

  /// Each of these fills a slot with one number for its row.
  HWY_INLINE V first(V v) const { return pick(v, hn::Sub(lane(), place_)); }
  HWY_INLINE V sum(V v) const {
    return reduce(hn::IfThenElseZero(used_, v), [](V a, V b) HWY_ATTR { return hn::Add(a, b); });
  }
  HWY_INLINE V max(V v) const {
    return reduce(hn::IfThenElse(used_, v, hn::Set(D(), -kInfinity<hn::TFromD<D>>)),
                  [](V a, V b) HWY_ATTR { return hn::Max(a, b); });
  }

  /// The lane where a row's slot starts.
  HWY_INLINE int64_t start_of(int64_t row) const { return row << shift_; }

 private:
  using Indices = hn::Vec<hn::RebindToSigned<D>>;
  using Index = hn::TFromV<Indices>;

  static HWY_INLINE hn::RebindToSigned<D> di() { return {}; }
  static HWY_INLINE Indices lane() { return hn::Iota(di(), 0); }
  static HWY_INLINE V pick(V v, Indices from) {
    return hn::TableLookupLanes(v, hn::IndicesFromVec(D(), from));
  }

  HWY_INLINE bool is_tight() const { return size_ == int64_t{1} << shift_; }

  template <class Combine>
  HWY_INLINE V reduce(V v, const Combine& combine) const {
    unrolled<std::countr_zero(static_cast<uint64_t>(kLanes<D>))>([&](int step) HWY_ATTR {
      if (step < shift_) v = combine(v, pick(v, hn::Xor(lane(), hn::Set(di(), 1 << step))));
    });
    return v;
  }

  int64_t size_;
  int shift_;
  Indices place_;  // within the slot
  hn::Mask<D> used_;
};

}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
