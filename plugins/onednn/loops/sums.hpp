// The inner loops of the reductions. Integers wrap, and the sum of bools is whether any is true.
#pragma once

#include <opdock/plugin/dtype.hpp>

#include "backend.hpp"

namespace opdock::onednn {

/// Several sums of one length, whose results are contiguous.
struct Sums {
  char* to;
  const char* from;
  int64_t count;
  int64_t length;
  int64_t step;     ///< in bytes, in the direction in which `from` is not contiguous
  int64_t divisor;  ///< of each result, if it is floating
};

/// The longest sums that the loops may be given. Rounding errors grow with them.
inline constexpr int64_t kLongestRow = 2048;
inline constexpr int64_t kLongestColumn = 64;

struct SumLoops {
  void (*rows)(const Sums&);     ///< the terms of each sum are contiguous
  void (*columns)(const Sums&);  ///< the first terms of all sums are contiguous, and so on
};

/// The two dtypes are the same, or are float32 and a half type.
SumLoops sum_loops(Isa isa, plugin::DType from, plugin::DType to);

}  // namespace opdock::onednn
