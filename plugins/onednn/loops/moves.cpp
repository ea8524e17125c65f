#include "loops/moves.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/moves.cpp"
#include <hwy/foreach_target.h>

#include "simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

/// Below this, a row is not worth a loop of its own.
constexpr int64_t kShortRow = 8;

template <class T>
T* at(Plane plane, int64_t row, int64_t column) {
  return reinterpret_cast<T*>(plane.data + (row * plane.row_step) + (column * plane.step));
}

Plane transposed(Plane plane) { return {plane.data, plane.step, plane.row_step}; }

template <class T>
HWY_NOINLINE void move_singly(Plane to, Plane from, int64_t rows, int64_t count) {
  if (count < kShortRow && count < rows) {
    to = transposed(to);
    from = transposed(from);
    std::swap(rows, count);
  }
  for (int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(at<T>(to, row, i), at<T>(from, row, i), sizeof(T));
    }
  }
}

/// Interleaving the first half of N vectors with the second, log2(N) times, transposes them.
template <class D>
HWY_INLINE void transpose_square(D d, char* to, int64_t to_step, const char* from,
                                 int64_t from_step) {
  using T = hn::TFromD<D>;
  constexpr size_t kSide = hn::MaxLanes(D());
  constexpr size_t kRounds = hwy::CeilLog2(kSide);
  hn::Vec<D> lines[kSide];
#pragma GCC unroll 16
  for (size_t i = 0; i < kSide; ++i, from += from_step) {
    lines[i] = hn::LoadU(d, reinterpret_cast<const T*>(from));
  }
#pragma GCC unroll 4
  for (size_t round = 0; round < kRounds; ++round) {
    hn::Vec<D> mixed[kSide];
#pragma GCC unroll 8
    for (size_t i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = hn::InterleaveWholeLower(d, lines[i], lines[i + (kSide / 2)]);
      mixed[(2 * i) + 1] = hn::InterleaveWholeUpper(d, lines[i], lines[i + (kSide / 2)]);
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < kSide; ++i) lines[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < kSide; ++i, to += to_step) {
    hn::StoreU(lines[i], d, reinterpret_cast<T*>(to));
  }
}

/// The rows of `to` and the columns of `from` are contiguous. Squares at the edges overlap others.
template <class T, int64_t kMostLanes>
HWY_NOINLINE void transpose(Plane to, Plane from, int64_t rows, int64_t count) {
  const hn::CappedTag<T, kMostLanes> d;
  constexpr int64_t kSide = hn::MaxLanes(d);
  if (rows < kSide || count < kSide) {
    if constexpr (kSide > 4) return transpose<T, kSide / 2>(to, from, rows, count);
    return move_singly<T>(to, from, rows, count);
  }
  for (int64_t next_row = 0; next_row < rows; next_row += kSide) {
    const int64_t row = std::min(next_row, rows - kSide);
    for (int64_t next = 0; next < count; next += kSide) {
      const int64_t i = std::min(next, count - kSide);
      transpose_square(d, at<char>(to, row, i), to.row_step, at<char>(from, row, i), from.step);
    }
  }
}

/// A vector of every kStep-th element. It also reads the gap after the last.
template <int64_t kStep, class D>
HWY_INLINE hn::Vec<D> load_every(D d, const hn::TFromD<D>* from) {
  constexpr int64_t kLanes = hn::MaxLanes(D());
  if constexpr (kStep == 1) {
    return hn::LoadU(d, from);
  } else if constexpr (kStep == 3) {
    hn::Vec<D> first;
    hn::Vec<D> second;
    hn::Vec<D> third;
    hn::LoadInterleaved3(d, from, first, second, third);
    return first;
  } else {
    return hn::ConcatEven(d, load_every<kStep / 2>(d, from + (kLanes * kStep / 2)),
                          load_every<kStep / 2>(d, from));
  }
}

/// The rows of `to` are contiguous, and those of `from` have every kStep-th element.
template <class T, int64_t kStep>
HWY_NOINLINE void move_every(Plane to, Plane from, int64_t rows, int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  // The last element moves alone, because the gap after it may lie outside the storage.
  const int64_t last = count - 1;
  for (int64_t row = 0; row < rows; ++row) {
    const T* in = at<T>(from, row, 0);
    T* out = at<T>(to, row, 0);
    for (int64_t next = 0; next < last; next += kLanes) {
      const int64_t i = std::min(next, last - kLanes);
      hn::StoreU(load_every<kStep>(d, in + (kStep * i)), d, out + i);
    }
    std::memcpy(out + last, in + (kStep * last), sizeof(T));
  }
}

/// All rows of `from` are the same, and those of `to` follow each other with no gap.
template <class T>
HWY_NOINLINE void repeat_row(Plane to, Plane from, int64_t rows, int64_t count) {
  move_singly<T>(to, from, 1, count);
  for (int64_t done = 1; done < rows; done *= 2) {
    std::memcpy(at<T>(to, done, 0), to.data, std::min(done, rows - done) * to.row_step);
  }
}

}  // namespace

template <class T>
void move(Plane to, Plane from, int64_t rows, int64_t count) {
  constexpr int64_t kSize = sizeof(T);
  if (to.step != kSize) return move_singly<T>(to, from, rows, count);
  if (rows > 1 && from.row_step == 0 && to.row_step == count * kSize) {
    return repeat_row<T>(to, from, rows, count);
  }
  if (count * kSize > HWY_MAX_BYTES) {
    if (from.step == 2 * kSize) return move_every<T, 2>(to, from, rows, count);
    if (from.step == 3 * kSize) return move_every<T, 3>(to, from, rows, count);
    if (from.step == 4 * kSize) return move_every<T, 4>(to, from, rows, count);
  }
  if (from.row_step == kSize) return transpose<T, 16>(to, from, rows, count);
  move_singly<T>(to, from, rows, count);
}

}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {

Move mover(Isa isa, int64_t element_size) {
  if (element_size == 4) return OPDOCK_FOR_ISA(isa, move<uint32_t>);
  if (element_size == 8) return OPDOCK_FOR_ISA(isa, move<uint64_t>);
  if (element_size == 2) return OPDOCK_FOR_ISA(isa, move<uint16_t>);
  return OPDOCK_FOR_ISA(isa, move<uint8_t>);
}

}  // namespace opdock::onednn
#endif
