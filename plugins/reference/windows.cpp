#include <cmath>

#include "elements.hpp"
#include "families.hpp"

namespace opdock::reference {
namespace {

/// A window, and the element that it covers with one of its taps. Each is a row-major position in
/// its plane.
struct Link {
  int64_t window;
  int64_t element;
};

/// Windows that slide over the last dimensions of a tensor.
struct Sliding {
  In windows;   ///< has one element for each window
  In elements;  ///< what the windows slide over
  Ints kernel, stride, padding, dilation;

  int64_t taps() const {
    int64_t count = 1;
    for (const int64_t size : kernel) count *= size;
    return count;
  }

  /// Every window in which the tap at this row-major position lies on an element.
  std::vector<Link> links(int64_t tap) const {
    std::vector<Link> outer = {{0, 0}};
    int64_t inner_taps = taps();
    for (int64_t d = 0; d < kernel.size(); ++d) {
      inner_taps /= kernel[d];
      const int64_t shift = (tap / inner_taps % kernel[d] * dilation[d]) - padding[d];
      const int64_t window_count = windows.size(d - kernel.size());
      const int64_t element_count = elements.size(d - kernel.size());
      std::vector<Link> inner;
      for (const Link link : outer) {
        for (int64_t window = 0; window < window_count; ++window) {
          const int64_t element = (window * stride[d]) + shift;
          if (element < 0 || element >= element_count) continue;
          inner.push_back(
              {(link.window * window_count) + window, (link.element * element_count) + element});
        }
      }
      outer = std::move(inner);
    }
    return outer;
  }
};

/// A transposed convolution has the links of the plain one from `out` to `input`, run backwards.
void convolution(Call& call, In input, In weight, In bias, Ints stride, Ints padding, Ints dilation,
                 bool transposed, Ints /*output_padding*/, int64_t groups, Out out) {
  const int64_t in_channels = input.size(1);
  const int64_t out_channels = out.size(1);
  const int64_t ins_per_group = in_channels / groups;
  const int64_t outs_per_group = out_channels / groups;
  const int64_t in_plane = extent(input, 2, input.dim());
  const int64_t out_plane = extent(out, 2, out.dim());
  const Ints kernel(weight.sizes().begin() + 2, weight.dim() - 2);
  const Sliding sliding{transposed ? input : In(out),
                        transposed ? In(out) : input,
                        kernel,
                        stride,
                        padding,
                        dilation};
  const int64_t taps = sliding.taps();

  const std::vector<double> inputs = read(input);
  const std::vector<double> weights = read(weight);
  std::vector<double> sums(out.numel());
  for (int64_t tap = 0; tap < taps; ++tap) {
    const std::vector<Link> links = sliding.links(tap);
    const auto from = transposed ? &Link::window : &Link::element;
    const auto to = transposed ? &Link::element : &Link::window;
    for_each_index(call, extent(out, 0, 2), ins_per_group * out_plane, [&](int64_t plane) {
      const int64_t batch = plane / out_channels;
      const int64_t out_channel = plane % out_channels;
      const int64_t group = out_channel / outs_per_group;
      double* target = sums.data() + (plane * out_plane);
      for (int64_t i = 0; i < ins_per_group; ++i) {
        const int64_t in_channel = (group * ins_per_group) + i;
        const int64_t filter = transposed
                                   ? (in_channel * outs_per_group) + (out_channel % outs_per_group)
                                   : (out_channel * ins_per_group) + i;
        const double factor = weights[(filter * taps) + tap];
        const double* source = inputs.data() + (((batch * in_channels) + in_channel) * in_plane);
        for (const Link& link : links) target[link.*to] += factor * source[link.*from];
      }
    });
  }

  const std::vector<double> biases = read_or(bias, out_channels, 0);
  for (int64_t i = 0; i < out.numel(); ++i) sums[i] += biases[i / out_plane % out_channels];
  write(out, sums);
}

void max_pool(Call& /*call*/, In self, Ints kernel_size, Ints stride, Ints padding, Ints dilation,
              Out out, Out indices) {
  const Sliding sliding{out, self, kernel_size, stride, padding, dilation};
  const int64_t planes = extent(self, 0, self.dim() - 2);
  const std::vector<double> values = read(self);
  constexpr int64_t kNoElement = -1;
  std::vector<double> greatest(out.numel(), -HUGE_VAL);
  std::vector<int64_t> places(out.numel(), kNoElement);
  for (int64_t tap = 0; tap < sliding.taps(); ++tap) {
    const std::vector<Link> links = sliding.links(tap);
    for (int64_t plane = 0; plane < planes; ++plane) {
      for (const Link link : links) {
        const double x = values[(plane * self.size(-2) * self.size(-1)) + link.element];
        const int64_t i = (plane * out.size(-2) * out.size(-1)) + link.window;
        if (places[i] == kNoElement || x > greatest[i] || std::isnan(x)) {
          greatest[i] = x;
          places[i] = link.element;
        }
      }
    }
  }
  write(out, greatest);
  write(indices, places);
}

/// The elements of window `i` of `windows` that share a size.
struct Span {
  Span(int64_t i, int64_t windows, int64_t size)
      : begin(i * size / windows), end((((i + 1) * size) + windows - 1) / windows) {}
  int64_t begin, end;
};

void adaptive_avg_pool(Call& /*call*/, In self, Out out) {
  const int64_t height = self.size(-2);
  const int64_t width = self.size(-1);
  const std::vector<double> values = read(self);
  std::vector<double> means(out.numel());
  for (int64_t i = 0; i < out.numel(); ++i) {
    const int64_t plane = i / out.size(-1) / out.size(-2);
    const Span rows(i / out.size(-1) % out.size(-2), out.size(-2), height);
    const Span columns(i % out.size(-1), out.size(-1), width);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (int64_t column = columns.begin; column < columns.end; ++column) {
        means[i] += values[(((plane * height) + row) * width) + column];
      }
    }
    means[i] /= static_cast<double>((rows.end - rows.begin) * (columns.end - columns.begin));
  }
  write(out, means);
}

}  // namespace

void add_windows(Plugin& plugin) {
  plugin.impl(aten::convolution, convolution)
      .impl(aten::max_pool2d_with_indices, max_pool)
      .impl(aten::_adaptive_avg_pool2d, adaptive_avg_pool);
}

}  // namespace opdock::reference
