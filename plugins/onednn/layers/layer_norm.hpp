#pragma once

#include <cstdint>

namespace opdock::onednn {

/// Dense rows of `size` elements, which is at least 1. The last four pointers may be null.
struct LayerNorm {
  const void* from;
  void* to;
  int64_t size;
  double eps;
  const void* weight;  ///< these four are of the widened type
  const void* bias;
  void* mean;
  void* rstd;
};

}  // namespace opdock::onednn
