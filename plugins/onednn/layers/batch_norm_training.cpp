// Each direction takes one pass for sums and one for the result. The numbers for each channel are
// worked out in between, in float64.
#include <cmath>

#include "channels.hpp"
#include "kernels.hpp"

namespace opdock::onednn {
namespace {

/// A vector's elements, to change at will. An absent one holds `absent`.
double* numbers_of(const Call& call, In vector, int64_t count, double absent) {
  auto* numbers = call.scratch<double>(count);
  copy(call, vector ? View(vector) : View(&absent, plugin::f64, {{count, 0}}),
       {numbers, plugin::f64, {{count, 1}}});
  return numbers;
}

/// One number for each channel, as `map_channels` takes them.
const void* for_map(const Call& call, ChannelLayout layout, const double* numbers) {
  return as_input(call, {numbers, plugin::f64, {{layout.channels, 1}}}, widened(layout.dtype)).data;
}

struct Moments {
  double* means;
  double* variances;  ///< biased
};

/// Measuring from an element keeps the variance from cancelling by more than the number of
/// elements. A float64 batch has no digits to spare for that, and is measured again from its means.
Moments moments_of(const Call& call, ChannelLayout layout, const void* batch) {
  const auto count = static_cast<double>(layout.members());
  const Moments moments{call.scratch<double>(layout.channels),
                        call.scratch<double>(layout.channels)};
  copy(call, {batch, layout.dtype, {{layout.channels, layout.inner}}},
       {moments.means, plugin::f64, {{layout.channels, 1}}});
  for (int pass = layout.dtype == plugin::f64 ? 2 : 1; pass > 0; --pass) {
    for (int64_t c = 0; c < layout.channels; ++c) {
      if (!std::isfinite(moments.means[c])) moments.means[c] = 0;
    }
    const Deviations deviations{batch, moments.means};
    const auto [sums, squares] = sum_channels(call, layout, deviations, deviations);
    for (int64_t c = 0; c < layout.channels; ++c) {
      const double offset = sums[c] / count;
      const double variance = squares[c] / count - offset * offset;
      moments.means[c] += offset;
      moments.variances[c] = variance < 0 ? 0 : variance;
    }
  }
  return moments;
}

/// Returns null pointers for an empty batch.
Moments normalize(const Call& call, In input, In weight, In bias, double eps, Out out,
                  Out save_mean, Out save_invstd) {
  const Order order = order_of(out);
  const ChannelLayout layout = channel_layout(out, order);
  double* invstds = numbers_of(call, nullptr, layout.channels, 0);
  Moments moments{};
  if (out.numel() > 0) {
    on_arrays(call, input, out, out.dtype(), order, [&](const void* from, void* to) {
      moments = moments_of(call, layout, from);
      double* scales = numbers_of(call, weight, layout.channels, 1);
      double* biases = numbers_of(call, bias, layout.channels, 0);
      for (int64_t c = 0; c < layout.channels; ++c) {
        const double spread = moments.variances[c] + eps;
        invstds[c] = spread == 0 ? 0 : 1 / std::sqrt(spread);
        scales[c] *= invstds[c];
        if (out.dtype() == plugin::f64) continue;
        // The bias takes back the rounding of the mean.
        biases[c] += (static_cast<float>(moments.means[c]) - moments.means[c]) * scales[c];
      }
      map_channels(call, layout,
                   {for_map(call, layout, moments.means), for_map(call, layout, scales),
                    for_map(call, layout, biases)},
                   from, to);
    });
  }
  write_numbers(call, out.numel() > 0 ? moments.means : invstds, save_mean);
  write_numbers(call, invstds, save_invstd);
  return moments;
}

/// `result` is `running`, moved by `momentum` towards `factor` times the batch's statistic.
void move_towards(const Call& call, In running, const double* batch, double factor, double momentum,
                  Out result) {
  double* numbers = numbers_of(call, running, result.numel(), 0);
  for (int64_t c = 0; batch != nullptr && c < result.numel(); ++c) {
    numbers[c] = (1 - momentum) * numbers[c] + momentum * (batch[c] * factor);
  }
  write_numbers(call, numbers, result);
}

void functional(Call& call, In input, In weight, In bias, In running_mean, In running_var,
                bool training, double momentum, double eps, Out out, Out save_mean, Out save_invstd,
                Out running_mean_out, Out running_var_out) {
  Moments moments{};
  if (training) {
    moments = normalize(call, input, weight, bias, eps, out, save_mean, save_invstd);
  } else if (out.numel() > 0) {
    batch_norm(call, input, weight, bias, running_mean, running_var, eps, out);
  }
  const auto count = static_cast<double>(channel_layout(out, Order::kRowMajor).members());
  move_towards(call, running_mean, moments.means, 1, momentum, running_mean_out);
  move_towards(call, running_var, moments.variances, count / (count - 1), momentum,
               running_var_out);
}

void backward(Call& call, In grad_out, In input, In weight, In running_mean, In running_var,
              In save_mean, In save_invstd, bool train, double eps, Out grad_input, Out grad_weight,
              Out grad_bias) {
  const bool wants_input = grad_input.numel() > 0;
  const Order order = order_of(wants_input ? grad_input : input);
  const ChannelLayout layout = channel_layout(input, order);
  const int64_t channels = layout.channels;
  const void* grads = as_input(call, grad_out, layout.dtype, order).data;
  const void* batch = as_input(call, input, layout.dtype, order).data;
  const double* means = numbers_of(call, train ? save_mean : running_mean, channels, 0);
  double* invstds = numbers_of(call, train ? save_invstd : running_var, channels, 0);
  for (int64_t c = 0; !train && c < channels; ++c) invstds[c] = 1 / std::sqrt(invstds[c] + eps);

  ChannelSums of_grads{};
  if (train || grad_weight.numel() > 0 || grad_bias.numel() > 0) {
    of_grads = sum_channels(call, layout, {grads}, {batch, means});
    for (int64_t c = 0; layout.members() > 0 && c < channels; ++c)
      of_grads.products[c] *= invstds[c];
    write_numbers(call, of_grads.products, grad_weight);
    write_numbers(call, of_grads.sums, grad_bias);
  }
  if (!wants_input) return;

  double* factors = numbers_of(call, weight, channels, 1);
  for (int64_t c = 0; c < channels; ++c) factors[c] *= invstds[c];
  const View result = as_output(call, grad_input, layout.dtype, order);
  if (train) {
    const auto count = static_cast<double>(layout.members());
    for (int64_t c = 0; c < channels; ++c) {
      of_grads.sums[c] /= -count;
      of_grads.products[c] *= -invstds[c] / count;
    }
    map_channels(call, layout,
                 {for_map(call, layout, means), for_map(call, layout, of_grads.products),
                  for_map(call, layout, of_grads.sums), grads, for_map(call, layout, factors)},
                 batch, result.data);
  } else {
    const void* zeros = for_map(call, layout, numbers_of(call, nullptr, channels, 0));
    map_channels(call, layout, {zeros, for_map(call, layout, factors), nullptr}, grads,
                 result.data);
  }
  copy(call, result, grad_input);
}

}  // namespace

void add_batch_norm_training_kernels(plugin::Plugin& plugin) {
  plugin.impl(aten::_native_batch_norm_legit_no_stats, Direct<normalize>())
      .impl(aten::_native_batch_norm_legit_functional, Direct<functional>())
      .impl(aten::native_batch_norm_backward, Direct<backward>());
}

}  // namespace opdock::onednn
