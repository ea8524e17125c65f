#include <cinttypes>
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

/// The products that a convolution sums. A transposed one has the links of the plain one from `out`
/// to `input`, run backwards.
struct Convolution {
  /// Row-major positions of the three elements that one product joins.
  struct Term {
    int64_t input, weight, out;
  };

  In input, weight, out;
  Ints stride, padding, dilation;
  bool transposed;
  int64_t groups;

  /// The tensor whose channels threads may share out, since each adds only to its own.
  enum Owner { kInput, kOut };

  template <class Body>
  void for_each_term(Call& call, Owner owner, const Body& body) const {
    const int64_t ins = input.size(1) / groups;
    const int64_t outs = out.size(1) / groups;
    const int64_t in_plane = extent(input, 2, input.dim());
    const int64_t out_plane = extent(out, 2, out.dim());
    const Ints kernel(weight.sizes().begin() + 2, weight.dim() - 2);
    const Sliding sliding{
        transposed ? input : out, transposed ? out : input, kernel, stride, padding, dilation};
    const auto from = transposed ? &Link::window : &Link::element;
    const auto to = transposed ? &Link::element : &Link::window;
    const int64_t own = owner == kInput ? ins : outs;
    const int64_t others = owner == kInput ? outs : ins;
    const int64_t taps = sliding.taps();
    for (int64_t tap = 0; tap < taps; ++tap) {
      const std::vector<Link> links = sliding.links(tap);
      const auto add_channels = [&](int64_t group, int64_t i, int64_t o) {
        const int64_t filter = (group * ins * outs) + (transposed ? (i * outs) + o : (o * ins) + i);
        for (int64_t batch = 0; batch < input.size(0); ++batch) {
          const int64_t source = ((((batch * groups) + group) * ins) + i) * in_plane;
          const int64_t target = ((((batch * groups) + group) * outs) + o) * out_plane;
          for (const Link& link : links) {
            body(Term{source + link.*from, (filter * taps) + tap, target + link.*to});
          }
        }
      };
      for_each_index(call, groups * own, others * input.size(0) * out_plane, [&](int64_t channel) {
        for (int64_t other = 0; other < others; ++other) {
          add_channels(channel / own, owner == kInput ? channel % own : other,
                       owner == kInput ? other : channel % own);
        }
      });
    }
  }
};

void convolution(Call& call, In input, In weight, In bias, Ints stride, Ints padding, Ints dilation,
                 bool transposed, Ints /*output_padding*/, int64_t groups, Out out) {
  const Convolution products{input, weight, out, stride, padding, dilation, transposed, groups};
  const std::vector<double> inputs = read(input);
  const std::vector<double> weights = read(weight);
  std::vector<double> sums(out.numel());
  products.for_each_term(call, Convolution::kOut, [&](Convolution::Term at) {
    sums[at.out] += weights[at.weight] * inputs[at.input];
  });

  const int64_t plane = extent(out, 2, out.dim());
  const std::vector<double> biases = read_or(bias, out.size(1), 0);
  for (int64_t i = 0; i < out.numel(); ++i) sums[i] += biases[i / plane % out.size(1)];
  write(out, sums);
}

void convolution_backward(Call& call, In grad_output, In input, In weight, Ints stride,
                          Ints padding, Ints dilation, bool transposed, int64_t groups,
                          Out grad_input, Out grad_weight, Out grad_bias) {
  const Convolution products{input,   weight,   grad_output, stride,
                             padding, dilation, transposed,  groups};
  const std::vector<double> grads = read(grad_output);
  const std::vector<double> inputs = read(input);
  const std::vector<double> weights = read(weight);
  std::vector<double> of_input(input.numel());
  std::vector<double> of_weight(weight.numel());
  products.for_each_term(call, Convolution::kInput, [&](Convolution::Term at) {
    of_input[at.input] += weights[at.weight] * grads[at.out];
    of_weight[at.weight] += inputs[at.input] * grads[at.out];
  });

  const int64_t plane = extent(grad_output, 2, grad_output.dim());
  std::vector<double> of_bias(grad_output.size(1));
  for (int64_t i = 0; i < grad_output.numel(); ++i) {
    of_bias[i / plane % grad_output.size(1)] += grads[i];
  }
  write(grad_input, of_input);
  write(grad_weight, of_weight);
  write(grad_bias, of_bias);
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

void max_pool_backward(Call& /*call*/, In grad_output, Ints kernel_size, Ints stride, Ints padding,
                       Ints dilation, In indices, Out out) {
  const Sliding sliding{grad_output, out, kernel_size, stride, padding, dilation};
  const int64_t windows = grad_output.size(-2) * grad_output.size(-1);
  const int64_t area = out.size(-2) * out.size(-1);
  std::vector<bool> has_elements(windows);
  for (int64_t tap = 0; tap < sliding.taps(); ++tap) {
    for (const Link link : sliding.links(tap)) has_elements[link.window] = true;
  }
  const std::vector<double> grads = read(grad_output);
  const std::vector<int64_t> places = read<int64_t>(indices);
  std::vector<double> sums(out.numel());
  for (int64_t i = 0; i < grad_output.numel(); ++i) {
    if (!has_elements[i % windows]) continue;
    if (places[i] < 0 || places[i] >= area) {
      fail(OPDOCK_OUT_OF_RANGE, "index %" PRId64 " is outside a plane of %" PRId64 " elements",
           places[i], area);
    }
    sums[(i / windows * area) + places[i]] += grads[i];
  }
  write(out, sums);
}

/// The elements of window `i` of `windows` that share a size.
struct Span {
  Span(int64_t i, int64_t windows, int64_t size)
      : begin(i * size / windows), end((((i + 1) * size) + windows - 1) / windows) {}
  int64_t begin, end;
};

/// Calls `body(link, area)` for each element of each window, with positions in the whole tensors.
template <class Body>
void for_each_adaptive_link(In windows, In elements, const Body& body) {
  const int64_t height = elements.size(-2);
  const int64_t width = elements.size(-1);
  for (int64_t i = 0; i < windows.numel(); ++i) {
    const int64_t plane = i / windows.size(-1) / windows.size(-2);
    const Span rows(i / windows.size(-1) % windows.size(-2), windows.size(-2), height);
    const Span columns(i % windows.size(-1), windows.size(-1), width);
    const auto area = static_cast<double>((rows.end - rows.begin) * (columns.end - columns.begin));
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (int64_t column = columns.begin; column < columns.end; ++column) {
        body(Link{i, (((plane * height) + row) * width) + column}, area);
      }
    }
  }
}

void adaptive_avg_pool(Call& /*call*/, In self, Out out) {
  const std::vector<double> values = read(self);
  std::vector<double> sums(out.numel());
  std::vector<double> means(out.numel());
  for_each_adaptive_link(out, self, [&](Link link, double area) {
    sums[link.window] += values[link.element];
    means[link.window] = sums[link.window] / area;
  });
  write(out, means);
}

void adaptive_avg_pool_backward(Call& /*call*/, In grad_output, Out out) {
  const std::vector<double> grads = read(grad_output);
  std::vector<double> sums(out.numel());
  for_each_adaptive_link(grad_output, out, [&](Link link, double area) {
    sums[link.element] += grads[link.window] / area;
  });
  write(out, sums);
}

}  // namespace

void add_windows(Plugin& plugin) {
  plugin.impl(aten::convolution, convolution)
      .impl(aten::convolution_backward, convolution_backward)
      .impl(aten::max_pool2d_with_indices, max_pool)
      .impl(aten::max_pool2d_with_indices_backward, max_pool_backward)
      .impl(aten::_adaptive_avg_pool2d, adaptive_avg_pool)
      .impl(aten::_adaptive_avg_pool2d_backward, adaptive_avg_pool_backward);
}

}  // namespace opdock::reference
