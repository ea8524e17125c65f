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

/// Down and across.
std::pair<Windows, Windows> windows_of(const Call& call, In elements, In windows) {
  auto* room = call.scratch<Window>(windows.size(-2) + windows.size(-1));
  return {{elements.size(-2), windows.size(-2), room},
          {elements.size(-1), windows.size(-1), room + windows.size(-2)}};
}

// Both loops add up each row or column of a window first, which keeps a large window accurate.

/// Row-major planes [begin, end), a few at a time, which share the work of finding each window.
template <class T>
HWY_FLATTEN void pool_planes(Windows y, Windows x, const T* from, T* to, int64_t begin,
                             int64_t end) {
  constexpr int kPlanes = 4;
  // A window seldom fills a wider vector, and a narrow one is quicker to sum across.
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  using V = hn::Vec<decltype(d)>;
  for (int64_t plane = begin; plane < end; plane += kPlanes) {
    const T* in[kPlanes];
    T* out[kPlanes];
    unrolled<kPlanes>([&](int p) {
      in[p] = from + std::min(plane + p, end - 1) * y.size * x.size;
      out[p] = to + std::min(plane + p, end - 1) * y.count * x.count;
    });
    for (int64_t row = 0; row < y.count; ++row) {
      const Window down = y.each[row];
      for (int64_t column = 0; column < x.count; ++column) {
        const Window across = x.each[column];
        V totals[kPlanes];
        unrolled<kPlanes>([&](int p) HWY_ATTR { totals[p] = hn::Zero(d); });
        each_vector(d, across.size, [&](int64_t i, auto n) HWY_ATTR {
          int64_t at = down.first * x.size + across.first + i;
          V sums[kPlanes];
          unrolled<kPlanes>([&](int p) HWY_ATTR { sums[p] = load(d, in[p] + at, n); });
          for (int64_t left = down.size - 1; left > 0; --left) {
            at += x.size;
            unrolled<kPlanes>([&](int p)
                                  HWY_ATTR { sums[p] = hn::Add(sums[p], load(d, in[p] + at, n)); });
          }
          unrolled<kPlanes>([&](int p) HWY_ATTR { totals[p] = hn::Add(totals[p], sums[p]); });
        });
        const auto area = static_cast<T>(down.size * across.size);
        unrolled<kPlanes>([&](int p) HWY_ATTR {
          out[p][row * x.count + column] = hn::ReduceSum(d, totals[p]) / area;
        });
      }
    }
  }
}

/// Output rows [begin, end) of channels-last images.
template <class T>
HWY_FLATTEN void pool_pixels(Windows y, Windows x, int64_t channels, const T* from, T* to,
                             int64_t begin, int64_t end) {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  const D d;
  to += begin * x.count * channels;
  for (int64_t line = begin; line < end; ++line) {
    const Window down = y.each[line % y.count];
    const T* top = from + (line / y.count * y.size + down.first) * x.size * channels;
    for (int64_t column = 0; column < x.count; ++column, to += channels) {
      const Window across = x.each[column];
      const auto area = hn::Set(d, static_cast<T>(down.size * across.size));
      const auto pool_vectors = [&]<int Vectors>(int64_t channel, auto n) HWY_ATTR {
        V totals[Vectors];
        unrolled<Vectors>([&](int v) HWY_ATTR { totals[v] = hn::Zero(d); });
        for (int64_t i = 0; i < down.size; ++i) {
          const T* at = top + (i * x.size + across.first) * channels + channel;
          V sums[Vectors];
          unrolled<Vectors>([&](int v) HWY_ATTR { sums[v] = hn::Zero(d); });
          for (int64_t j = 0; j < across.size; ++j, at += channels) {
            unrolled<Vectors>([&](int v) HWY_ATTR {
              sums[v] = hn::Add(sums[v], load(d, at + v * kLanes<D>, n));
            });
          }
          unrolled<Vectors>([&](int v) HWY_ATTR { totals[v] = hn::Add(totals[v], sums[v]); });
        }
        unrolled<Vectors>([&](int v) HWY_ATTR {
          store(d, hn::Div(totals[v], area), to + channel + v * kLanes<D>, n);
        });
      };
      each_group<4>(d, channels, pool_vectors);
    }
  }
}

template <class T>
void average_pool(const Call& call, In self, Out out) {
  const auto [y, x] = windows_of(call, self, out);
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

/// Planes [begin, end) whose pixels hold `depth` elements.
template <class T>
HWY_FLATTEN void spread_planes(Windows y, Windows x, int64_t depth, const T* from, T* to,
                               int64_t begin, int64_t end) {
  const hn::ScalableTag<T> d;
  const int64_t line = x.size * depth;
  from += begin * y.count * x.count * depth;
  for (int64_t plane = begin; plane < end; ++plane) {
    T* sums = to + plane * y.size * line;
    std::fill_n(sums, y.size * line, 0);
    for (int64_t window = 0; window < y.count * x.count; ++window, from += depth) {
      const Window down = y.each[window / x.count];
      const Window across = x.each[window % x.count];
      T* corner = sums + down.first * line + across.first * depth;
      const auto area = static_cast<T>(down.size * across.size);
      if (depth == 1) {
        // A vector would have to wait for the store to the row before, which it overlaps.
        const T share = *from / area;
        for (int64_t row = 0; row < down.size; ++row) {
          for (int64_t i = 0; i < across.size; ++i) corner[row * line + i] += share;
        }
        continue;
      }
      each_vector(d, depth, [&](int64_t i, auto n) HWY_ATTR {
        const auto share = hn::Div(load(d, from + i, n), hn::Set(d, area));
        for (int64_t row = 0; row < down.size; ++row) {
          for (int64_t column = 0; column < across.size; ++column) {
            T* at = corner + row * line + column * depth + i;
            store(d, hn::Add(load(d, at, n), share), at, n);
          }
        }
      });
    }
  }
}

template <class T>
void average_pool_backward(const Call& call, In grad_output, Out out) {
  const auto [y, x] = windows_of(call, out, grad_output);
  const Order order = out.dim() == 4 ? order_of(out) : Order::kRowMajor;
  const int64_t depth = order == Order::kChannelsLast ? out.size(1) : 1;
  on_arrays(call, grad_output, out, widened(out.dtype()), order, [&](const void* from, void* to) {
    share_work(call, out.numel() / (y.size * x.size * depth), out.numel() / 2 + grad_output.numel(),
               [&](int64_t begin, int64_t end) {
                 spread_planes(y, x, depth, static_cast<const T*>(from), static_cast<T*>(to), begin,
                               end);
               });
  });
}

}  // namespace
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {

void add_average_pool_kernels(plugin::Plugin& plugin) {
  plugin.impl(aten::_adaptive_avg_pool2d, [](Call& call, In self, Out out) {
    const Isa isa = backend(call).isa;
    const auto run = out.dtype() == plugin::f64 ? OPDOCK_FOR_ISA(isa, average_pool<double>)
                                                : OPDOCK_FOR_ISA(isa, average_pool<float>);
    run(call, self, out);
  });
  plugin.impl(aten::_adaptive_avg_pool2d_backward, [](Call& call, In grad_output, Out out) {
    const Isa isa = backend(call).isa;
    const auto run = out.dtype() == plugin::f64 ? OPDOCK_FOR_ISA(isa, average_pool_backward<double>)
                                                : OPDOCK_FOR_ISA(isa, average_pool_backward<float>);
    run(call, grad_output, out);
  });
}

}  // namespace opdock::onednn
#endif
