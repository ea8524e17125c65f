// The input's gradient is a convolution in the other direction. The weight's goes to oneDNN, or is
// a matrix product of the windows' gradients and the elements under their taps.
#include <algorithm>

#include "channels.hpp"
#include "convolution.hpp"
#include "kernels.hpp"
#include "primitive.hpp"
#include "product.hpp"

namespace opdock::onednn {
namespace {

/// A plain convolution with the output's gradient for its `out`, or one that a transposed
/// convolution is the transpose of. Its weight is the gradient to fill.
struct WeightGradient {
  Convolution plain;
  View elements;  ///< `plain.input`, or a copy
  View windows;   ///< `plain.out`, or a copy

  int64_t pixels() const {
    return plain.axes[0].out_size * plain.axes[1].out_size * plain.axes[2].out_size;
  }
};

// What a thread gathers at a time, which stays in the first cache.
constexpr int64_t kBlockTaps = 32;
constexpr int64_t kBlockPixels = 128;

/// For `count` windows from `first` on, the element of one channel that lies under a tap.
template <class T>
void gather_tap(const Convolution& c, const T* channel, int64_t tap, int64_t first, int64_t count,
                T* to) {
  const auto& [z, y, x] = c.axes;
  const int64_t deep = tap / x.taps / y.taps;
  const int64_t down = tap / x.taps % y.taps;
  const int64_t across = tap % x.taps;
  int64_t slice = first / x.out_size / y.out_size;
  int64_t row = first / x.out_size % y.out_size;
  for (int64_t column = first % x.out_size; count > 0; column = 0) {
    const int64_t run = std::min(count, x.out_size - column);
    const int64_t at_z = z.position(slice, deep);
    const int64_t at_y = y.position(row, down);
    if (z.holds(at_z) && y.holds(at_y)) {
      const T* line = channel + (at_z * y.size + at_y) * x.size;
      for (int64_t i = 0, at = x.position(column, across); i < run; ++i, at += x.stride) {
        to[i] = x.holds(at) ? line[at] : 0;
      }
    } else {
      std::fill_n(to, run, 0);
    }
    to += run;
    count -= run;
    if (++row == y.out_size) {
      row = 0;
      ++slice;
    }
  }
}

/// Each task fills a block of columns in one group's matrix of outputs by inputs and taps.
template <class T>
void multiply_gathered(const Call& call, const WeightGradient& w, int64_t nanoseconds) {
  const Convolution& c = w.plain;
  const DType dtype = widened(c.out.dtype());
  const T* elements = as_input(call, w.elements, dtype).as<T>();
  const T* windows = as_input(call, w.windows, dtype).as<T>();
  const View result = as_output(call, c.weight, dtype);
  const int64_t volume = c.axes[0].size * c.axes[1].size * c.axes[2].size;
  const int64_t pixels = w.pixels();
  const int64_t rows = c.outputs_per_group;
  const int64_t columns = c.inputs_per_group * c.taps();
  const int64_t blocks = divide_up(columns, kBlockTaps);
  const Isa isa = backend(call).isa;
  share_work(call, c.groups * blocks, nanoseconds, [&](int64_t begin, int64_t end) {
    T gathered[kBlockTaps * kBlockPixels];
    for (int64_t task = begin; task < end; ++task) {
      const int64_t group = task / blocks;
      const int64_t column = task % blocks * kBlockTaps;
      const int64_t width = std::min(kBlockTaps, columns - column);
      const Matrix<T> sums{result.as<T>() + group * rows * columns + column, columns, 1};
      Matrix<const T> so_far = {};
      for (int64_t image = 0; image < c.out.size(0); ++image) {
        const int64_t set = image * c.groups + group;
        for (int64_t first = 0; first < pixels; first += kBlockPixels) {
          const int64_t count = std::min(kBlockPixels, pixels - first);
          for (int64_t j = 0; j < width; ++j) {
            const int64_t channel = set * c.inputs_per_group + (column + j) / c.taps();
            gather_tap(c, elements + channel * volume, (column + j) % c.taps(), first, count,
                       gathered + j * kBlockPixels);
          }
          multiply<T>(isa, {rows,
                            count,
                            width,
                            {windows + set * rows * pixels + first, pixels, 1},
                            {gathered, 1, kBlockPixels},
                            sums,
                            so_far});
          so_far = {sums.data, columns, 1};
        }
      }
    }
  });
  copy(call, result, c.weight);
}

/// It leaves the channels-last copies in `w`.
bool fill_by_onednn(const Call& call, WeightGradient& w) {
  Key key(Key::kWeightGradient);
  const Sliding sliding(w.plain, key);
  const auto describe = [&](const Descriptors& from, dnnl_primitive_desc_t* to) {
    return dnnl_convolution_backward_weights_primitive_desc_create(
        to, engine(), dnnl_convolution_direct, from.source, from.weights, nullptr, from.result,
        sliding.strides, sliding.gaps, sliding.before, sliding.after, nullptr, from.attributes);
  };
  w.elements = as_input(call, w.elements, plugin::f32, Order::kChannelsLast);
  w.windows = as_input(call, w.windows, plugin::f32, Order::kChannelsLast);
  return run_primitive(
      call, key, {w.elements, weights_of(w.plain), nullptr, w.windows, nullptr, Weights::kFilled},
      describe);
}

void fill_gradient(const Call& call, WeightGradient& w) {
  const Convolution& c = w.plain;
  if (c.out.numel() == 0) {
    fill(call, c.weight, 0);
    return;
  }
  // In nanoseconds on one thread of an AMD Zen 5: gathering an element, and its products.
  const double loops = static_cast<double>(c.input.size(1) * c.taps()) *
                       static_cast<double>(c.out.size(0) * w.pixels()) *
                       (0.5 + 0.015 * static_cast<double>(c.outputs_per_group));
  constexpr double kLeastForOnednn = 30000;
  if (loops >= kLeastForOnednn && c.out.dtype() != plugin::f64 && c.fits_32_bits() &&
      fill_by_onednn(call, w)) {
    return;
  }
  const auto run =
      c.out.dtype() == plugin::f64 ? multiply_gathered<double> : multiply_gathered<float>;
  run(call, w, static_cast<int64_t>(std::min(loops, 1e18)));
}

void convolution_backward(Call& call, In grad_output, In input, In weight, Ints stride,
                          Ints padding, Ints dilation, bool transposed, int64_t groups,
                          Out grad_input, Out grad_weight, Out grad_bias) {
  if (grad_bias.numel() > 0) {
    const Order order = order_of(grad_output);
    const Deviations grads{as_input(call, grad_output, grad_output.dtype(), order).data};
    write_numbers(call, sum_channels(call, channel_layout(grad_output, order), grads, grads).sums,
                  grad_bias);
  }
  View grads = grad_output;
  if (grad_weight.numel() > 0) {
    const In elements = transposed ? grad_output : input;
    const Out windows = &(transposed ? input : grad_output).abi();
    WeightGradient w{
        {elements, grad_weight, nullptr, stride, padding, dilation, false, groups, windows},
        elements,
        windows};
    fill_gradient(call, w);
    grads = transposed ? w.elements : w.windows;
  }
  if (grad_input.numel() > 0) {
    convolve(
        call,
        {grad_output, weight, nullptr, stride, padding, dilation, !transposed, groups, grad_input},
        &grads);
  }
}

}  // namespace

void add_convolution_backward_kernel(plugin::Plugin& plugin) {
  plugin.impl(aten::convolution_backward, Direct<convolution_backward>());
}

}  // namespace opdock::onednn
