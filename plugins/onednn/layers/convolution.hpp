#pragma once

#include "axis.hpp"
#include "primitive.hpp"

namespace opdock::onednn {

/// One call of `aten::convolution`.
struct Convolution {
  Convolution(In from, In filters, In addend, Ints stride, Ints padding, Ints dilation,
              bool is_transposed, int64_t group_count, Out to)
      : input(from),
        weight(filters),
        bias(addend),
        out(to),
        groups(group_count),
        inputs_per_group(from.sizes()[1] / groups),
        outputs_per_group(to.sizes()[1] / groups),
        transposed(is_transposed) {
    for (int64_t d = 0; d < stride.size(); ++d) {
      axes[3 - stride.size() + d] = {
          input.sizes()[d + 2], out.sizes()[d + 2], weight.sizes()[d + 2], stride[d],
          padding[d],           dilation[d]};
    }
  }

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

/// How the windows slide, as oneDNN takes it.
struct Sliding {
  /// Adds to `key` what the tensors' sizes do not tell.
  Sliding(const Convolution& convolution, Key& key);

  dnnl_dims_t strides;
  dnnl_dims_t gaps;
  dnnl_dims_t before;
  dnnl_dims_t after;
};

/// The weights as oneDNN counts them: groups if there are several, outputs, inputs, taps.
View weights_of(const Convolution& convolution);

/// The output of a plain convolution may have fewer windows than fit. `same_input`, unless it is
/// null, holds the input's elements in a layout that may suit oneDNN better.
void convolve(const Call& call, const Convolution& convolution, const View* same_input);

/// Any convolution, by our own loops over row-major tensors. `nanoseconds` is about how long that
/// takes on one thread.
void convolve_directly(const Call& call, const Convolution& convolution, int64_t nanoseconds);

}  // namespace opdock::onednn
