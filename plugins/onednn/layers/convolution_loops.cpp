// Neighbouring outputs of a row fill the lanes, and several output channels share each tap.
#include "convolution.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/convolution_loops.cpp"
#include <hwy/foreach_target.h>

#include "columns.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

constexpr int kMostChannels = 8;
constexpr int64_t kNowhere = INT64_MIN;

/// The input position that a tap of a transposed convolution brings to an output position, if any.
HWY_INLINE int64_t transposed_source(const Axis& axis, int64_t output, int64_t tap) {
  const int64_t spread = output + axis.padding - tap * axis.dilation;
  if (axis.stride == 1) return spread;
  if (axis.stride == 2) return spread % 2 == 0 ? spread / 2 : kNowhere;
  return spread % axis.stride == 0 ? spread / axis.stride : kNowhere;
}

/// The taps along one axis that bring an element of the input to one output position. They are
/// evenly spaced, and so are their positions.
struct Taps {
  int64_t count = 0;
  int64_t first = 0;
  int64_t step = 1;
  int64_t position = 0;
  int64_t position_step = 0;

  HWY_INLINE Taps(const Axis& axis, bool transposed, int64_t output) {
    if (!transposed) {
      first = axis.first_tap(output);
      count = axis.end_tap(output) - first;
      position = axis.position(output, first);
      position_step = axis.dilation;
      return;
    }
    for (int64_t tap = 0; tap < axis.taps; ++tap) {
      const int64_t at = transposed_source(axis, output, tap);
      if (!axis.holds(at)) continue;
      if (++count == 1) {
        first = tap;
        position = at;
      } else if (count == 2) {
        step = tap - first;
        position_step = at - position;
      }
    }
  }
};

/// Neighbouring output channels of one image, and the rows of them to fill. Where there are fewer
/// than a loop takes, the pointers repeat the last.
template <class T>
struct Block {
  Images<T> images;
  int64_t channels;
  int64_t begin;  ///< counts rows through all slices of a volume
  int64_t end;
  const T* input[kMostChannels];  ///< the first channel of each one's group
  const T* weight[kMostChannels];
  T bias[kMostChannels];
  T* out;
};

template <class D, class T>
HWY_NOINLINE void store_apart(D d, hn::Vec<D> v, T* to, int64_t step, int64_t room) {
  HWY_ALIGN T lanes[kLanes<D>];
  hn::Store(v, d, lanes);
  for (int64_t i = 0; i < kLanes<D> && i * step < room; ++i) to[i * step] = lanes[i];
}

/// Adds up a vector of outputs in each channel, from `column` on, and one slice of the taps.
template <int Step, bool Depthwise, int Channels, class D, class T>
HWY_INLINE void add_taps(D d, const Convolution& c, const Block<T>& block, int64_t slice,
                         int64_t tap_slice, const Taps& down, int64_t column,
                         hn::Vec<D> (&sums)[Channels]) {
  const auto& [z, y, x] = c.axes;
  const int64_t inputs = Depthwise ? 1 : c.inputs_per_group;
  const int64_t volume = z.size * y.size * x.size;
  const int64_t weight_step = c.taps() * (c.transposed ? c.outputs_per_group : 1);
  const int64_t first_line = (slice * y.size + down.position) * x.size;
  const int64_t first_tap = (tap_slice * y.taps + down.first) * x.taps;
  for (int64_t j = 0; j < x.taps; ++j) {
    const int64_t at = c.transposed ? transposed_source(x, column, j) : x.position(column, j);
    if (at == kNowhere) continue;
    const Columns<D, Step> columns(at, c.transposed ? 1 : x.stride, x.size);
    for (int64_t i = 0; i < down.count; ++i) {
      int64_t line = first_line + i * down.position_step * x.size;
      int64_t tap = first_tap + j + i * down.step * x.taps;
      for (int64_t left = inputs; left > 0; --left, line += volume, tap += weight_step) {
        hn::Vec<D> v;
        unrolled<Channels>([&](int r) HWY_ATTR {
          if (r == 0 || Depthwise) {
            v = columns.read(block.images, block.input[r] + line, hn::Zero(d));
          }
          sums[r] = hn::MulAdd(hn::Set(d, block.weight[r][tap]), v, sums[r]);
        });
      }
    }
  }
}

template <int Step, bool Depthwise, int Channels, class T>
HWY_NOINLINE HWY_FLATTEN void convolve_block(const Convolution& HWY_RESTRICT c,
                                             const Block<T>& HWY_RESTRICT block) {
  using D = hn::ScalableTag<T>;
  const D d;
  const auto& [z, y, x] = c.axes;
  const int64_t volume = z.out_size * y.out_size * x.out_size;
  // In a transpose, the outputs that share their taps lie a stride apart.
  const int64_t apart = c.transposed ? x.stride : 1;
  int64_t slice = z.out_size > 1 ? block.begin / y.out_size : 0;
  int64_t row = block.begin - slice * y.out_size;
  Taps deep(z, c.transposed, slice);
  for (int64_t line = block.begin; line < block.end; ++line, ++row) {
    if (row == y.out_size) {
      row = 0;
      deep = Taps(z, c.transposed, ++slice);
    }
    const Taps down(y, c.transposed, row);
    for (int64_t phase = 0; phase < std::min(apart, x.out_size); ++phase) {
      for (int64_t column = phase; column < x.out_size; column += apart * kLanes<D>) {
        hn::Vec<D> sums[Channels];
        unrolled<Channels>([&](int r) HWY_ATTR { sums[r] = hn::Set(d, block.bias[r]); });
        for (int64_t k = 0; k < deep.count; ++k) {
          add_taps<Step, Depthwise>(d, c, block, deep.position + k * deep.position_step,
                                    deep.first + k * deep.step, down, column, sums);
        }
        T* out = block.out + line * x.out_size + column;
        const int64_t room = x.out_size - column;
        if (apart > 1) {
          unrolled<Channels>([&](int r) HWY_ATTR {
            if (r < block.channels) store_apart(d, sums[r], out + r * volume, apart, room);
          });
        } else {
          unrolled<Channels>([&](int r) HWY_ATTR {
            if (r < block.channels) store(d, sums[r], out + r * volume, std::min(room, kLanes<D>));
          });
        }
      }
    }
  }
}

template <class T>
void convolve_block(const Convolution& c, const Block<T>& block) {
  with_step(c.transposed ? 1 : c.axes[2].stride, [&]<int Step>() {
    if constexpr (Step != 0 && sizeof(T) == sizeof(float)) {
      if (block.channels > kMostChannels / 2) {
        (c.is_depthwise() ? convolve_block<Step, true, kMostChannels, T>
                          : convolve_block<Step, false, kMostChannels, T>)(c, block);
        return;
      }
    }
    (c.is_depthwise() ? convolve_block<Step, true, kMostChannels / 2, T>
                      : convolve_block<Step, false, kMostChannels / 2, T>)(c, block);
  });
}

template <class T>
void convolve(const Call& call, const Convolution& c, int64_t nanoseconds) {
  const DType dtype = sizeof(T) == sizeof(double) ? plugin::f64 : plugin::f32;
  const auto* weight = static_cast<const T*>(array_of(call, c.weight, dtype));
  const auto* bias = static_cast<const T*>(array_of(call, c.bias, dtype));
  const auto& [z, y, x] = c.axes;
  const int64_t lines = z.out_size * y.out_size;
  const int64_t per_group = c.inputs_per_group * z.size * y.size * x.size;
  const int64_t per_filter = c.taps() * (c.transposed ? 1 : c.inputs_per_group);
  // A block stays within a set of channels: a group, or all of a depthwise convolution's.
  const bool depthwise = c.is_depthwise();
  const int64_t set_size = depthwise ? c.groups : c.outputs_per_group;
  const int64_t sets = depthwise ? 1 : c.groups;
  const bool wide = dtype == plugin::f32 && (c.transposed || x.stride <= 2);
  const int64_t width = wide ? kMostChannels : kMostChannels / 2;
  const int64_t blocks = divide_up(set_size, width);

  on_arrays(call, c.input, c.out, dtype, Order::kRowMajor, [&](const void* from, void* to) {
    const auto* input = static_cast<const T*>(from);
    const auto fill_lines = [&](int64_t begin, int64_t end) {
      Block<T> block;
      block.images = {input, input + c.input.numel()};
      for (int64_t task = begin > 0 ? begin / lines : 0; task * lines < end; ++task) {
        const int64_t image_set = task / blocks;
        const int64_t set = sets > 1 ? image_set % sets : 0;
        const int64_t first = task % blocks * width;
        block.channels = std::min(width, set_size - first);
        block.begin = std::max<int64_t>(begin - task * lines, 0);
        block.end = std::min(end - task * lines, lines);
        block.out = static_cast<T*>(to) + (image_set * set_size + first) * lines * x.out_size;
        const T* filters = weight + set * set_size * c.inputs_per_group * c.taps();
        for (int r = 0; r < kMostChannels; ++r) {
          const int64_t member = first + std::min<int64_t>(r, block.channels - 1);
          block.input[r] =
              input + (depthwise ? image_set * set_size + member : image_set) * per_group;
          block.weight[r] = filters + member * per_filter;
          block.bias[r] = bias != nullptr ? bias[set * set_size + member] : 0;
        }
        convolve_block(c, block);
      }
    };
    share_work(call, c.out.sizes()[0] * sets * blocks * lines, nanoseconds, fill_lines);
  });
}

}  // namespace
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {

void convolve_directly(const Call& call, const Convolution& convolution, int64_t nanoseconds) {
  const Isa isa = backend(call).isa;
  // Doubles bring 64-bit lanes for positions.
  if (convolution.out.dtype() == plugin::f64 || !convolution.fits_32_bits()) {
    OPDOCK_FOR_ISA(isa, convolve<double>)(call, convolution, nanoseconds);
  } else {
    OPDOCK_FOR_ISA(isa, convolve<float>)(call, convolution, nanoseconds);
  }
}

}  // namespace opdock::onednn
#endif
