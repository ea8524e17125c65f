#pragma once

#include <cstdint>

#include "threads.hpp"

namespace opdock::onednn {

/// How windows slide along one dimension of an image.
struct Axis {
  int64_t size = 1;
  int64_t out_size = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;

  /// Where a tap of a window lies. Outside [0, size) is padding.
  int64_t position(int64_t window, int64_t tap) const {
    return window * stride - padding + tap * dilation;
  }
  bool holds(int64_t at) const { return static_cast<uint64_t>(at) < static_cast<uint64_t>(size); }

  /// The first of a window's taps that is not before the image.
  int64_t first_tap(int64_t window) const {
    const int64_t start = position(window, 0);
    return start >= 0 ? 0 : steps_over(-start);
  }
  /// The first that is past the image, or else `taps`.
  int64_t end_tap(int64_t window) const {
    return position(window, taps - 1) < size ? taps : steps_over(size - position(window, 0));
  }

  /// Whether every position that a vector of windows can reach fits a 32-bit lane.
  bool fits_32_bits() const {
    constexpr int64_t kMost = int64_t{1} << 24;
    return size < kMost && out_size < kMost && stride < kMost && padding < kMost &&
           (taps - 1) * dilation < kMost;
  }

 private:
  int64_t steps_over(int64_t distance) const {
    return dilation == 1 ? distance : divide_up(distance, dilation);
  }
};

}  // namespace opdock::onednn
