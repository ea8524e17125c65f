// One addition for each window, to a place that the data picks, so vectors would not help.
#include <algorithm>
#include <cinttypes>

#include "kernels.hpp"
#include "max_pool.hpp"

namespace opdock::onednn {
namespace {

[[noreturn, gnu::cold]] void refuse(int64_t index, int64_t area) {
  plugin::fail(OPDOCK_OUT_OF_RANGE, "no element of a plane of %" PRId64 " has the index %" PRId64,
               area, index);
}

bool has_elements(const Axis& axis, int64_t window) {
  return axis.first_tap(window) < axis.end_tap(window);
}

/// Planes [begin, end) whose pixels hold `depth` elements.
template <class T>
void scatter(const T* grads, const int64_t* indices, T* to, Axis y, Axis x, int64_t depth,
             int64_t begin, int64_t end) {
  const int64_t area = y.size * x.size;
  // Only dilation lets a window step over the whole image.
  const bool all_have_elements = y.dilation == 1 && x.dilation == 1;
  for (int64_t plane = begin; plane < end; ++plane) {
    T* sums = to + plane * area * depth;
    std::fill_n(sums, area * depth, 0);
    for (int64_t row = 0; row < y.out_size; ++row) {
      int64_t at = (plane * y.out_size + row) * x.out_size * depth;
      for (int64_t column = 0; column < x.out_size; ++column, at += depth) {
        if (!all_have_elements && !(has_elements(y, row) && has_elements(x, column))) continue;
        for (int64_t channel = 0; channel < depth; ++channel) {
          const int64_t index = indices[at + channel];
          if (static_cast<uint64_t>(index) >= static_cast<uint64_t>(area)) refuse(index, area);
          sums[index * depth + channel] += grads[at + channel];
        }
      }
    }
  }
}

void max_pool_backward(Call& call, In grad_output, Ints kernel_size, Ints stride, Ints padding,
                       Ints dilation, In indices, Out out) {
  const auto [y, x] = pooling_axes(out, grad_output, kernel_size, stride, padding, dilation);
  const Order order = out.dim() == 4 ? order_of(out) : Order::kRowMajor;
  const int64_t depth = order == Order::kChannelsLast ? out.size(1) : 1;
  const int64_t planes = out.numel() / (y.size * x.size * depth);
  const DType dtype = widened(out.dtype());
  const auto* places = as_input(call, indices, plugin::i64, order).as<int64_t>();
  on_arrays(call, grad_output, out, dtype, order, [&](const void* from, void* to) {
    share_work(call, planes, grad_output.numel(), [&](int64_t begin, int64_t end) {
      if (dtype == plugin::f64) {
        scatter(static_cast<const double*>(from), places, static_cast<double*>(to), y, x, depth,
                begin, end);
      } else {
        scatter(static_cast<const float*>(from), places, static_cast<float*>(to), y, x, depth,
                begin, end);
      }
    });
  });
}

}  // namespace

void add_max_pool_backward_kernel(plugin::Plugin& plugin) {
  plugin.impl(aten::max_pool2d_with_indices_backward, Direct<max_pool_backward>());
}

}  // namespace opdock::onednn
