// oneDNN's max pooling drops NaN, and gives the lowest finite number for a window of -inf.
#include "max_pool.hpp"

#include "kernels.hpp"
#include "view.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/max_pool.cpp"
#include <hwy/foreach_target.h>

#include "columns.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

/// The greatest element so far in each lane: the last NaN, or else the first of the greatest.
template <class D, bool Indexed>
class Greatest {
 public:
  using Indices = hn::RebindToSigned<D>;

  /// Not a constructor, since a loop of those would keep an array of them out of registers.
  HWY_INLINE void reset() {
    value_ = hn::Set(D(), -kInfinity<hn::TFromD<D>>);
    nan_ = hn::Zero(D());
    index_ = hn::Zero(Indices());
  }

  /// Lanes outside the image hold -inf. `first` marks those that are inside it for the first time.
  HWY_INLINE void take(hn::Vec<D> v, hn::Vec<Indices> index, hn::Mask<D> first) {
    if constexpr (Indexed) {
      const auto better = hn::Or(hn::Gt(v, value_), hn::Or(hn::IsNaN(v), first));
      value_ = hn::IfThenElse(better, v, value_);
      index_ = hn::IfThenElse(hn::RebindMask(Indices(), better), index, index_);
    } else {
      // Keeping NaN apart makes each step wait for one instruction instead of three.
      value_ = hn::Max(v, value_);
      nan_ = hn::IfThenElse(hn::IsNaN(v), v, nan_);
    }
  }

  template <class T>
  HWY_INLINE void write(const MaxPool<T>& pool, int64_t at, int64_t count) const {
    const auto value = Indexed ? value_ : hn::IfThenElse(hn::IsNaN(nan_), nan_, value_);
    if (count >= kLanes<D>) {
      store(D(), value, pool.to + at);
    } else {
      store(D(), value, pool.to + at, count);
    }
    if constexpr (Indexed && sizeof(T) == sizeof(int64_t)) {
      store(Indices(), index_, pool.indices + at, count);
    } else if constexpr (Indexed && kLanes<D> * sizeof(int64_t) <= HWY_MAX_BYTES) {
      const hn::Rebind<int64_t, D> wide;
      store(wide, hn::PromoteTo(wide, index_), pool.indices + at, count);
    } else if constexpr (Indexed) {
      const hn::Repartition<int64_t, D> wide;
      constexpr int64_t kHalf = kLanes<D> / 2;
      store(wide, hn::PromoteLowerTo(wide, index_), pool.indices + at, count);
      if (count > kHalf) {
        store(wide, hn::PromoteUpperTo(wide, index_), pool.indices + at + kHalf, count - kHalf);
      }
    }
  }

 private:
  hn::Vec<D> value_;
  hn::Vec<D> nan_;
  hn::Vec<Indices> index_;
};

/// Planes, or vectors of channels, that share the work of finding each tap.
constexpr int kTogether = 4;

/// Row-major planes [begin, end), with neighbouring windows in the lanes.
template <bool Indexed, int Step, class D, class T>
HWY_NOINLINE HWY_FLATTEN void pool_planes(const MaxPool<T>& HWY_RESTRICT pool, int64_t begin,
                                          int64_t end) {
  const hn::RebindToSigned<D> di;
  const Axis y = pool.y;
  const Axis x = pool.x;
  const int64_t area = y.size * x.size;
  const Images<T> images{pool.from, pool.from + pool.batch * pool.channels * area};
  const auto fill = hn::Set(D(), -kInfinity<T>);
  for (int64_t plane = begin; plane < end; plane += kTogether) {
    const T* from[kTogether];
    unrolled<kTogether>([&](int p) { from[p] = pool.from + std::min(plane + p, end - 1) * area; });
    for (int64_t row = 0; row < y.out_size; ++row) {
      const int64_t end_y = y.end_tap(row);
      for (int64_t column = 0; column < x.out_size; column += kLanes<D>) {
        const int64_t count = std::min(kLanes<D>, x.out_size - column);
        const int64_t first_x = x.first_tap(column + count - 1);
        const int64_t end_x = x.end_tap(column);
        Greatest<D, Indexed> best[kTogether];
        unrolled<kTogether>([&](int p) HWY_ATTR { best[p].reset(); });
        auto seen = hn::MaskFalse(D());
        for (int64_t i = y.first_tap(row); i < end_y; ++i) {
          const int64_t line = y.position(row, i) * x.size;
          for (int64_t j = first_x; j < end_x; ++j) {
            const Columns<D, Step> columns(x.position(column, j), x.stride, x.size);
            const auto index = hn::Add(columns.positions(), hn::Set(di, line));
            const auto first = hn::AndNot(seen, columns.inside());
            seen = hn::Or(seen, first);
            unrolled<kTogether>([&](int p) HWY_ATTR {
              best[p].take(columns.read(images, from[p] + line, fill), index, first);
            });
          }
        }
        unrolled<kTogether>([&](int p) HWY_ATTR {
          if (plane + p >= end) return;
          best[p].write(pool, ((plane + p) * y.out_size + row) * x.out_size + column, count);
        });
      }
    }
  }
}

/// Output rows [begin, end) of channels-last images, with channels in the lanes.
template <bool Indexed, class D, class T>
HWY_NOINLINE HWY_FLATTEN void pool_pixels(const MaxPool<T>& HWY_RESTRICT pool, int64_t begin,
                                          int64_t end) {
  const D d;
  const hn::RebindToSigned<D> di;
  const Axis y = pool.y;
  const Axis x = pool.x;
  const int64_t channels = pool.channels;
  const int64_t volume = y.size * x.size * channels;
  const T* image = pool.from + begin / y.out_size * volume;
  for (int64_t line = begin, row = begin % y.out_size; line < end; ++line, ++row) {
    if (row == y.out_size) {
      row = 0;
      image += volume;
    }
    const int64_t first_y = y.first_tap(row);
    const int64_t end_y = y.end_tap(row);
    for (int64_t column = 0; column < x.out_size; ++column) {
      const int64_t first_x = x.first_tap(column);
      const int64_t end_x = x.end_tap(column);
      const auto pool_vectors = [&]<int Vectors>(int64_t channel, auto count) HWY_ATTR {
        Greatest<D, Indexed> best[Vectors];
        unrolled<Vectors>([&](int v) HWY_ATTR { best[v].reset(); });
        auto first_tap = hn::SetMask(d, true);
        for (int64_t i = first_y; i < end_y; ++i) {
          for (int64_t j = first_x; j < end_x; ++j) {
            const int64_t pixel = y.position(row, i) * x.size + x.position(column, j);
            unrolled<Vectors>([&](int v) HWY_ATTR {
              best[v].take(load(d, image + pixel * channels + channel + v * kLanes<D>, count),
                           hn::Set(di, pixel), first_tap);
            });
            first_tap = hn::MaskFalse(d);
          }
        }
        unrolled<Vectors>([&](int v) HWY_ATTR {
          const int64_t first = channel + v * kLanes<D>;
          best[v].write(pool, (line * x.out_size + column) * channels + first,
                        std::min(kLanes<D>, channels - first));
        });
      };
      each_group<kTogether>(d, channels, pool_vectors);
    }
  }
}

/// Calls `body(d)` with a tag for rows of `size` elements. Narrow vectors seldom straddle cache
/// lines.
template <class T, class Body>
HWY_INLINE void with_tag_for(int64_t size, const Body& body) {
  if constexpr (kLanes<hn::ScalableTag<T>> >= 16) {
    if (size <= 4) return body(hn::FixedTag<T, 4>());
  }
  body(hn::ScalableTag<T>());
}

template <bool Indexed, class T>
void pool_row_major(const MaxPool<T>& pool, int64_t begin, int64_t end) {
  with_tag_for<T>(pool.x.out_size, [&]<class D>(D) {
    with_step(pool.x.stride, [&]<int Step>() { pool_planes<Indexed, Step, D>(pool, begin, end); });
  });
}

template <bool Indexed, class T>
void pool_channels_last(const MaxPool<T>& pool, int64_t begin, int64_t end) {
  with_tag_for<T>(pool.channels, [&]<class D>(D) { pool_pixels<Indexed, D>(pool, begin, end); });
}

template <class T>
auto loop_for(Order order, bool indexed) {
  if (order == Order::kRowMajor) {
    return indexed ? pool_row_major<true, T> : pool_row_major<false, T>;
  }
  return indexed ? pool_channels_last<true, T> : pool_channels_last<false, T>;
}

}  // namespace
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {
namespace {

constexpr int64_t kTapsPerNanosecond = 16;

template <class T>
void pool_as(const Call& call, In self, const Axis& y, const Axis& x, Out out, Order order,
             int64_t* indices) {
  const DType dtype = sizeof(T) == sizeof(double) ? plugin::f64 : plugin::f32;
  const int64_t batch = out.dim() == 4 ? out.sizes()[0] : 1;
  const int64_t channels = out.size(-3);
  const bool planes = order == Order::kRowMajor;
  const auto loop = OPDOCK_FOR_ISA(backend(call).isa, loop_for<T>)(order, indices != nullptr);
  const int64_t taps = out.numel() * std::min(y.taps, y.size) * std::min(x.taps, x.size);
  on_arrays(call, self, out, dtype, order, [&](const void* from, void* to) {
    const MaxPool<T> pool{
        static_cast<const T*>(from), static_cast<T*>(to), indices, batch, channels, y, x};
    share_work(call, batch * (planes ? channels : y.out_size), taps / kTapsPerNanosecond,
               [&](int64_t begin, int64_t end) { loop(pool, begin, end); });
  });
}

/// `indices` is optional.
void max_pool(const Call& call, In self, Ints kernel_size, Ints stride, Ints padding, Ints dilation,
              Out out, Out indices) {
  const auto [y, x] = pooling_axes(self, out, kernel_size, stride, padding, dilation);
  // Doubles hold any element exactly, and bring 64-bit lanes for positions.
  const bool narrow =
      out.dtype() != plugin::f64 && x.fits_32_bits() && y.size * x.size <= INT32_MAX;
  const auto run = narrow ? pool_as<float> : pool_as<double>;
  const Order order = out.dim() == 4 ? order_of(out) : Order::kRowMajor;
  if (!indices) {
    run(call, self, y, x, out, order, nullptr);
  } else if (order == Order::kRowMajor && indices.is_contiguous()) {
    run(call, self, y, x, out, order, indices.data<int64_t>());
  } else {
    const View places = as_output(call, indices, plugin::i64, order);
    run(call, self, y, x, out, order, places.as<int64_t>());
    copy(call, places, indices);
  }
}

}  // namespace

void add_max_pool_kernels(plugin::Plugin& plugin) {
  plugin.impl(aten::max_pool2d_with_indices, Direct<max_pool>());
  plugin.impl(aten::max_pool2d, [](Call& call, In self, Ints kernel_size, Ints stride, Ints padding,
                                   Ints dilation, Out out) {
    max_pool(call, self, kernel_size, stride, padding, dilation, out, nullptr);
  });
}

}  // namespace opdock::onednn
#endif
