// Passes over a dense batch with one set of numbers for each channel.
#pragma once

#include "view.hpp"

namespace opdock::onednn {

/// A dense batch as an array of `outer` by `channels` by `inner` elements.
struct ChannelLayout {
  DType dtype;
  int64_t outer;
  int64_t channels;
  int64_t inner;  ///< 1 in a channels-last batch

  int64_t members() const { return outer * inner; }
};

inline ChannelLayout channel_layout(In batch, Order order) {
  int64_t plane = 1;
  for (int64_t d = 2; d < batch.dim(); ++d) plane *= batch.sizes()[d];
  const bool planes = order == Order::kRowMajor;
  return {batch.dtype(), batch.sizes()[0] * (planes ? 1 : plane), batch.sizes()[1],
          planes ? plane : 1};
}

/// A batch's elements, less one number for each channel.
struct Deviations {
  const void* elements;
  const double* origins = nullptr;  ///< null for zeros
};

/// For each channel, in scratch memory.
struct ChannelSums {
  double* sums;      ///< of `a`
  double* products;  ///< the sum of `a * b`
};

/// It adds in float64, and in an order that the number of threads does not change. The batch may
/// be empty.
ChannelSums sum_channels(const Call& call, ChannelLayout layout, Deviations a, Deviations b);

/// Rounds one number for each element of a dense tensor into it.
inline void write_numbers(const Call& call, const double* numbers, Out to) {
  copy(call, {numbers, plugin::f64, {{to.numel(), 1}}}, {to.data(), to.dtype(), {{to.numel(), 1}}});
}

/// `(x - mean) * scale + bias`, or `(that + addend) * factor` if there is an addend. That is a
/// second batch, and the rest are arrays of the widened dtype. Folding the mean into the bias would
/// lose digits when the mean is large.
struct ChannelMap {
  const void* mean;
  const void* scale;
  const void* bias;  ///< may be null
  const void* addend = nullptr;
  const void* factor = nullptr;
};

void map_channels(const Call& call, ChannelLayout layout, const ChannelMap& map, const void* from,
                  void* to);

/// The kernel of `_native_batch_norm_legit_no_training`, for an input that is not empty.
void batch_norm(const Call& call, In input, In weight, In bias, In mean, In variance, double eps,
                Out out);

}  // namespace opdock::onednn
