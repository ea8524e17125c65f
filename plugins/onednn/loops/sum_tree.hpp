#pragma once

#include <opdock/plugin/call.hpp>
#include <opdock/plugin/tensor.hpp>

namespace opdock::onednn {

/// A sum over several dimensions of a strided tensor.
struct Reduction {
  struct Axis {
    int64_t size;
    int64_t from;  ///< the stride of the terms
    int64_t to;    ///< the stride of the results, or 0 if this axis is summed over
  };

  Axis axes[plugin::kMaxRank + 1];
  int rank;
  const void* from;
  void* to;
  plugin::DType dtype;
  int64_t divisor;
};

/// Adds the terms as a tree. Its shape depends on the layout and the instruction set, and not on
/// the number of threads.
void run_reduction(const plugin::Call& call, Reduction& reduction);

}  // namespace opdock::onednn
