// oneDNN's softmax gives zeros beside a NaN or +inf, where ATen's whole line is NaN, and it is no
// faster than these loops.
#include "softmax.hpp"

#include "kernels.hpp"
#include "threads.hpp"
#include "view.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/softmax.cpp"
#include <hwy/foreach_target.h>

#include "rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

// A maximum may lose a NaN, but the NaN reaches the sum. A maximum starts from the lowest finite
// number, so a line of only -inf sums to 0. It is then scaled by `1 / least_sum`: 0 gives NaN, and
// anything up to 1, which every other sum reaches, gives zeros.

template <class T>
constexpr T kLowest = std::numeric_limits<T>::lowest();

template <class D, class V>
HWY_INLINE V scale_for(D d, V sum, hn::TFromD<D> least_sum) {
  const V least = hn::Set(d, least_sum);
  return hn::Div(hn::Set(d, 1), hn::IfThenElse(hn::Lt(sum, least), least, sum));
}

template <class D, class T>
HWY_NOINLINE HWY_FLATTEN void along_short_rows(D d, const T* from, T* to, int64_t rows,
                                               int64_t size, T least_sum) {
  const ShortRows<D> slots(size);
  for (int64_t row = 0; row < rows; row += slots.count()) {
    const int64_t count = std::min(slots.count(), rows - row);
    const auto x = slots.read(from + row * size, count);
    const auto powers = exp(hn::Sub(x, hn::Max(slots.max(x), hn::Set(d, kLowest<T>))));
    slots.write(hn::Mul(powers, scale_for(d, slots.sum(powers), least_sum)), to + row * size,
                count);
  }
}

/// Rows of exactly this many vectors, the last perhaps partial, which stay in registers.
template <int Vectors, class D, class T>
HWY_NOINLINE HWY_FLATTEN void along_medium_rows(D d, const T* from, T* to, int64_t rows,
                                                int64_t size, T least_sum) {
  constexpr int kLast = Vectors - 1;
  const int64_t tail = size - kLast * kLanes<D>;
  for (; rows > 0; --rows, from += size, to += size) {
    hn::Vec<D> v[Vectors];
    unrolled<kLast>([&](int i) HWY_ATTR { v[i] = load(d, from + i * kLanes<D>); });
    v[kLast] = first_lanes(d, load(d, from + kLast * kLanes<D>, tail), tail, -kInfinity<T>);
    auto greatest = hn::Set(d, kLowest<T>);
    unrolled<Vectors>([&](int i) HWY_ATTR { greatest = hn::Max(greatest, v[i]); });
    greatest = hn::MaxOfLanes(d, greatest);
    auto sum = hn::Zero(d);
    unrolled<Vectors>([&](int i) HWY_ATTR {
      v[i] = exp(hn::Sub(v[i], greatest));
      sum = i == 0 ? v[i] : hn::Add(sum, v[i]);
    });
    const auto scale = scale_for(d, hn::SumOfLanes(d, sum), least_sum);
    unrolled<kLast>([&](int i) HWY_ATTR { store(d, hn::Mul(v[i], scale), to + i * kLanes<D>); });
    store(d, hn::Mul(v[kLast], scale), to + kLast * kLanes<D>, tail);
  }
}

/// Each pass goes over a few rows, so that one row's reduction overlaps the next row's loop.
template <class D, class T>
HWY_NOINLINE HWY_FLATTEN void along_long_rows(D d, const T* from, T* to, int64_t rows, int64_t size,
                                              T least_sum) {
  constexpr int64_t kMostRows = 8;
  const int64_t together = size <= 512 ? kMostRows : 1;
  hn::Vec<D> per_row[kMostRows];
  for (; rows > 0; rows -= together, from += together * size, to += together * size) {
    const int64_t count = std::min(together, rows);
    for (int64_t r = 0; r < count; ++r) {
      const auto term = [&](int64_t i, auto n) HWY_ATTR { return load(d, from + r * size + i, n); };
      const auto greater = [](auto a, auto b) HWY_ATTR { return hn::Max(a, b); };
      per_row[r] = hn::MaxOfLanes(d, fold(d, size, kLowest<T>, term, greater));
    }
    for (int64_t r = 0; r < count; ++r) {
      const auto greatest = per_row[r];
      const auto sum = row_sum(d, size, [&](int64_t i, auto n) HWY_ATTR {
        const auto powers = exp(hn::Sub(load(d, from + r * size + i, n), greatest));
        store(d, powers, to + r * size + i, n);
        return powers;
      });
      per_row[r] = scale_for(d, sum, least_sum);
    }
    for (int64_t r = 0; r < count; ++r) {
      const auto scale = per_row[r];
      T* row = to + r * size;
      each_vector(d, size, [&](int64_t i, auto n) HWY_ATTR {
        store(d, hn::Mul(load(d, row + i, n), scale), row + i, n);
      });
    }
  }
}

template <class T>
void along_rows(const T* from, T* to, int64_t rows, int64_t size, T least_sum) {
  const hn::ScalableTag<T> d;
  switch (divide_up(size, kLanes<decltype(d)>)) {
    case 1:
      return along_short_rows(d, from, to, rows, size, least_sum);
    case 2:
      return along_medium_rows<2>(d, from, to, rows, size, least_sum);
    case 3:
      return along_medium_rows<3>(d, from, to, rows, size, least_sum);
    default:
      return along_long_rows(d, from, to, rows, size, least_sum);
  }
}

constexpr int64_t kMostShortRows = 16;

/// Columns that are short enough to hold, a vector of them at a time.
template <class D, class T>
HWY_INLINE void along_short_columns(D d, const T* from, T* to, int64_t rows, int64_t columns,
                                    int64_t step) {
  each_vector(d, columns, [&](int64_t i, auto n) HWY_ATTR {
    hn::Vec<D> v[kMostShortRows];
    auto greatest = hn::Set(d, kLowest<T>);
    for (int64_t r = 0; r < rows; ++r) {
      v[r] = load(d, from + r * step + i, n);
      greatest = hn::Max(greatest, v[r]);
    }
    auto sum = hn::Zero(d);
    for (int64_t r = 0; r < rows; ++r) {
      v[r] = exp(hn::Sub(v[r], greatest));
      sum = hn::Add(sum, v[r]);
    }
    const auto scale = scale_for(d, sum, 0);
    for (int64_t r = 0; r < rows; ++r) store(d, hn::Mul(v[r], scale), to + r * step + i, n);
  });
}

/// The most columns that `along_columns` takes.
constexpr int64_t kStrip = 256;

/// Softmax down each column of a strip, whose rows are `step` apart.
template <class T>
HWY_FLATTEN void along_columns(const T* from, T* to, int64_t rows, int64_t columns, int64_t step) {
  const hn::ScalableTag<T> d;
  if (rows <= kMostShortRows) {
    along_short_columns(d, from, to, rows, columns, step);
    return;
  }
  // A column's running value stays in a register for a band of rows, and else in an array.
  const auto each_band = [&](const auto& body) HWY_ATTR {
    const int64_t band = std::max<int64_t>(8, rows / 128) * step;
    for (int64_t top = 0; top < rows * step; top += band) {
      const int64_t end = std::min(top + band, rows * step);
      each_vector(d, columns, [&](int64_t i, auto n) HWY_ATTR { body(top, end, i, n); });
    }
  };
  HWY_ALIGN T greatest[kStrip];
  HWY_ALIGN T sums[kStrip];
  each_band([&](int64_t top, int64_t end, int64_t i, auto n) HWY_ATTR {
    auto most = top == 0 ? hn::Set(d, kLowest<T>) : hn::Load(d, greatest + i);
    for (int64_t at = top + i; at < end; at += step) most = hn::Max(most, load(d, from + at, n));
    hn::Store(most, d, greatest + i);
  });
  each_band([&](int64_t top, int64_t end, int64_t i, auto n) HWY_ATTR {
    const auto most = hn::Load(d, greatest + i);
    auto sum = hn::Zero(d);
    for (int64_t at = top + i; at < end; at += step) {
      const auto powers = exp(hn::Sub(load(d, from + at, n), most));
      store(d, powers, to + at, n);
      sum = hn::Add(sum, powers);
    }
    hn::Store(top == 0 ? sum : hn::Add(sum, hn::Load(d, sums + i)), d, sums + i);
  });
  each_band([&](int64_t top, int64_t end, int64_t i, auto n) HWY_ATTR {
    const auto scale = scale_for(d, hn::Load(d, sums + i), 0);
    for (int64_t at = top + i; at < end; at += step) {
      store(d, hn::Mul(load(d, to + at, n), scale), to + at, n);
    }
  });
}

}  // namespace
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {
namespace {

template <class T>
void softmax_as(const Call& call, In self, int64_t dim, Out out) {
  int64_t outer = 1;
  int64_t inner = 1;
  for (int64_t d = 0; d < dim; ++d) outer *= out.sizes()[d];
  for (int64_t d = dim + 1; d < out.dim(); ++d) inner *= out.sizes()[d];
  const int64_t size = out.dim() > 0 ? out.sizes()[dim] : 1;
  const int64_t nanoseconds = out.numel() / kSoftmaxElementsPerNanosecond;
  const Isa isa = backend(call).isa;

  on_arrays(call, self, out, widened(out.dtype()), Order::kRowMajor, [&](const void* x, void* y) {
    const auto* from = static_cast<const T*>(x);
    auto* to = static_cast<T*>(y);
    if (inner == 1) {
      share_work(call, outer, nanoseconds, [&](int64_t begin, int64_t end) {
        OPDOCK_FOR_ISA(isa, along_rows<T>)(from + begin * size, to + begin * size, end - begin,
                                           size, 0);
      });
      return;
    }
    // Threads divide the columns in units of a cache line.
    constexpr int64_t kUnit = 16;
    const int64_t units = divide_up(inner, kUnit);
    share_work(call, outer * units, nanoseconds, [&](int64_t begin, int64_t end) {
      while (begin < end) {
        const int64_t column = begin % units * kUnit;
        const int64_t at = begin / units * size * inner + column;
        const int64_t columns =
            std::min({inner - column, (end - begin) * kUnit, HWY_NAMESPACE::kStrip});
        OPDOCK_FOR_ISA(isa, along_columns<T>)(from + at, to + at, size, columns, inner);
        begin += divide_up(columns, kUnit);
      }
    });
  });
}

void softmax(Call& call, In self, int64_t dim, Out out) {
  if (out.dtype() == plugin::f64) {
    softmax_as<double>(call, self, dim, out);
  } else {
    softmax_as<float>(call, self, dim, out);
  }
}

}  // namespace

template <class T>
void attention_weights(Isa isa, T* scores, int64_t rows, int64_t size) {
  OPDOCK_FOR_ISA(isa, along_rows<T>)(scores, scores, rows, size, T{0.5});
}

template void attention_weights(Isa, float*, int64_t, int64_t);
template void attention_weights(Isa, double*, int64_t, int64_t);

void add_softmax_kernel(plugin::Plugin& plugin) { plugin.impl(aten::_softmax, Direct<softmax>()); }

}  // namespace opdock::onednn
#endif
