// Adaptive average pooling. oneDNN's pooling serves only windows of one size, and is no faster than
// these loops for them.
#include "kernels.hpp"
#include "threads.hpp"
#include "view.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/average_pool.cpp"
#include <hwy/foreach_target.h>

#include "vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

constexpr int64_t kElementsPerNanosecond = 8;

struct Window {
  int64_t first;
  int64_t size;
};

/// The windows along one dimension.
struct Windows {
  int64_t size;
  int64_t count;
  Window* each;

  Windows(int64_t length, int64_t windows, Window* room)
      : size(length), count(windows), each(room) {
    // Steps through the quotient and remainder of i * size / count.
    int64_t edge = 0;
    int64_t remainder = 0;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t first = edge;
      edge += size / count;
      remainder += size % count;
      if (remainder >= count) {
        remainder -= count;
        ++edge;
      }
      each[i] = {first, edge + (remainder > 0 ? 1 : 0) - first};
    }
  }
};

/// The sum of `rows` by `columns` vectors. Adding up each row first keeps a large window accurate.
template <class D, class T, class Count>
HWY_INLINE hn::Vec<D> sum_vectors(D d, const T* from, int64_t rows, int64_t row_step,
                                  int64_t columns, int64_t column_step, Count count) {
  auto total = hn::Zero(d);
  for (int64_t i = 0; i < rows; ++i, from += row_step) {
    auto sum = load(d, from, count);
    for (int64_t j = 1; j < columns; ++j)
      sum = hn::Add(sum, load(d, from + j * column_step, count));
    total = hn::Add(total, sum);
  }
  return total;
}

/// Row-major planes [begin, end).
template <class T>
HWY_FLATTEN void pool_planes(Windows y, Windows x, const T* from, T* to, int64_t begin,
                             int64_t end) {
  // A window seldom fills a wider vector, and a narrow one is quicker to sum across.
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  to += begin * y.count * x.count;
  for (int64_t plane = begin; plane < end; ++plane) {
    for (int64_t row = 0; row < y.count; ++row) {
      const Window down = y.each[row];
      const T* top = from + (plane * y.size + down.first) * x.size;
      for (int64_t column = 0; column < x.count; ++column) {
        const Window across = x.each[column];
        auto sum = hn::Zero(d);
        each_vector(d, across.size, [&](int64_t i, auto n) HWY_ATTR {
          sum = hn::Add(sum, sum_vectors(d, top + across.first + i, down.size, x.size, 1, 0, n));
        });
        *to++ = hn::ReduceSum(d, sum) / static_cast<T>(down.size * across.size);
      }
    }
  }
}

/// Output rows [begin, end) of channels-last images.
template <class T>
HWY_FLATTEN void pool_pixels(Windows y, Windows x, int64_t channels, const T* from, T* to,
                             int64_t begin, int64_t end) {
  const hn::ScalableTag<T> d;
  to += begin * x.count * channels;
  for (int64_t line = begin; line < end; ++line) {
    const Window down = y.each[line % y.count];
    const T* top = from + (line / y.count * y.size + down.first) * x.size * channels;
    for (int64_t column = 0; column < x.count; ++column, to += channels) {
      const Window across = x.each[column];
      const auto area = hn::Set(d, static_cast<T>(down.size * across.size));
      each_vector(d, channels, [&](int64_t i, auto n) HWY_ATTR {
        const auto sum = sum_vectors(d, top + across.first * channels + i, down.size,
                                     x.size * channels, across.size, channels, n);
        store(d, hn::Div(sum, area), to + i, n);
      });
    }
  }
}

template <class T>
void average_pool(const Call& call, In self, Out out) {
  Window* room = call.scratch<Window>(out.size(-2) + out.size(-1));
  const Windows y(self.size(-2), out.size(-2), room);
  const Windows x(self.size(-1), out.size(-1), room + y.count);
  const int64_t batch = out.dim() == 4 ? out.sizes()[0] : 1;
  const int64_t channels = out.size(-3);
  // An output of one pixel has both orders, so the input chooses.
  const Order order =
      out.dim() == 4 ? order_of(y.count * x.count > 1 ? In(out) : self) : Order::kRowMajor;
  const bool planes = order == Order::kRowMajor;
  const int64_t nanoseconds = self.numel() / kElementsPerNanosecond + (planes ? out.numel() : 0);
  on_arrays(call, self, out, widened(out.dtype()), order, [&](const void* from, void* to) {
    share_work(call, batch * (planes ? channels : y.count), nanoseconds,
               [&](int64_t begin, int64_t end) {
                 const auto* image = static_cast<const T*>(from);
                 if (planes) {
                   pool_planes(y, x, image, static_cast<T*>(to), begin, end);
                 } else {
                   pool_pixels(y, x, channels, image, static_cast<T*>(to), begin, end);
                 }
               });
  });
}

}  // namespace
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {

void add_average_pool_kernel(plugin::Plugin& plugin) {
  plugin.impl(aten::_adaptive_avg_pool2d, [](Call& call, In self, Out out) {
    const Isa isa = backend(call).isa;
    const auto run = out.dtype() == plugin::f64 ? OPDOCK_FOR_ISA(isa, average_pool<double>)
                                                : OPDOCK_FOR_ISA(isa, average_pool<float>);
    run(call, self, out);
  });
}

}  // namespace opdock::onednn
#endif
