#pragma once

#include "axis.hpp"
#include "view.hpp"

namespace opdock::onednn {

/// One call of `aten::convolution`.
struct Convolution {
  In input;
  In weight;
  In bias;
  Out out;
  int64_t groups;
  int64_t inputs_per_group;
  int64_t outputs_per_group;
  bool transposed;
  Axis axes[3];  ///< depth, height and width; those that the tensors lack have one element

  int64_t taps() const { return axes[0].taps * axes[1].taps * axes[2].taps; }
  bool is_depthwise() const { return inputs_per_group == 1 && outputs_per_group == 1; }
  bool fits_32_bits() const {
    return axes[0].fits_32_bits() && axes[1].fits_32_bits() && axes[2].fits_32_bits();
  }
};

/// Any convolution, by our own loops over row-major tensors. `nanoseconds` is about how long that
/// takes on one thread.
void convolve_directly(const Call& call, const Convolution& convolution, int64_t nanoseconds);

}  // namespace opdock::onednn
