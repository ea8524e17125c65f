// oneDNN's layer norm only draws level with these loops, once both are bound by memory.
#include "layer_norm.hpp"

#include "kernels.hpp"
#include "threads.hpp"
#include "view.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/layer_norm.cpp"
#include <hwy/foreach_target.h>

#include "rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

// Each row is measured from its first element, and its variance from its mean. So no digits cancel
// when the elements are large and close together.

template <class V>
HWY_INLINE V origin_at(V first) {
  return hn::IfThenElseZero(hn::IsFinite(first), first);
}

template <class D, class V>
HWY_INLINE V rstd_of(D d, V squares, V share, V eps) {
  return hn::Div(hn::Set(d, 1), hn::Sqrt(hn::MulAdd(squares, share, eps)));
}

template <class T, class D, class Wide = hn::TFromD<D>>
HWY_NOINLINE HWY_FLATTEN void short_rows(D d, const LayerNorm& norm, int64_t begin, int64_t end) {
  const int64_t size = norm.size;
  const ShortRows<D> slots(size);
  const auto share = hn::Set(d, 1 / static_cast<Wide>(size));
  const auto eps = hn::Set(d, static_cast<Wide>(norm.eps));
  const auto weight =
      norm.weight != nullptr ? slots.repeat(static_cast<const Wide*>(norm.weight)) : hn::Set(d, 1);
  const auto bias =
      norm.bias != nullptr ? slots.repeat(static_cast<const Wide*>(norm.bias)) : hn::Zero(d);
  for (int64_t row = begin; row < end; row += slots.count()) {
    const int64_t count = std::min(slots.count(), end - row);
    const auto x = slots.read(static_cast<const T*>(norm.from) + row * size, count);
    const auto origin = origin_at(slots.first(x));
    const auto offset = hn::Mul(slots.sum(hn::Sub(x, origin)), share);
    const auto centred = hn::Sub(hn::Sub(x, origin), offset);
    const auto rstd = rstd_of(d, slots.sum(hn::Mul(centred, centred)), share, eps);
    slots.write(hn::MulAdd(hn::Mul(centred, rstd), weight, bias),
                static_cast<T*>(norm.to) + row * size, count);
    if (norm.mean == nullptr) continue;
    HWY_ALIGN Wide lanes[2][kLanes<D>];
    hn::Store(hn::Add(origin, offset), d, lanes[0]);
    hn::Store(rstd, d, lanes[1]);
    for (int64_t r = 0; r < count; ++r) {
      static_cast<Wide*>(norm.mean)[row + r] = lanes[0][slots.start_of(r)];
      static_cast<Wide*>(norm.rstd)[row + r] = lanes[1][slots.start_of(r)];
    }
  }
}

/// Each pass goes over a few rows, so that one row's reduction overlaps the next row's loop.
template <class T, class D, class Wide = hn::TFromD<D>>
HWY_NOINLINE HWY_FLATTEN void long_rows(D d, const LayerNorm& norm, int64_t begin, int64_t end) {
  constexpr int64_t kMostRows = 4;
  const int64_t size = norm.size;
  const int64_t together = size <= 512 ? kMostRows : 1;
  const auto share = hn::Set(d, 1 / static_cast<Wide>(size));
  const auto eps = hn::Set(d, static_cast<Wide>(norm.eps));
  const auto* weight = static_cast<const Wide*>(norm.weight);
  const auto* bias = static_cast<const Wide*>(norm.bias);
  struct Statistics {
    hn::Vec<D> origin, offset, rstd;
  } of[kMostRows];
  for (int64_t row = begin; row < end; row += together) {
    const int64_t count = std::min(together, end - row);
    const T* from = static_cast<const T*>(norm.from) + row * size;
    T* to = static_cast<T*>(norm.to) + row * size;
    const auto shifted = [&](int64_t r, int64_t i, auto n, auto origin)
                             HWY_ATTR { return hn::Sub(load(d, from + r * size + i, n), origin); };
    for (int64_t r = 0; r < count; ++r) {
      const auto origin = origin_at(hn::Set(d, static_cast<Wide>(from[r * size])));
      const auto term = [&](int64_t i, auto n) HWY_ATTR { return shifted(r, i, n, origin); };
      of[r].origin = origin;
      of[r].offset = hn::Mul(row_sum(d, size, term), share);
    }
    for (int64_t r = 0; r < count; ++r) {
      const auto square = [&](int64_t i, auto n) HWY_ATTR {
        const auto centred = hn::Sub(shifted(r, i, n, of[r].origin), of[r].offset);
        return hn::Mul(centred, centred);
      };
      of[r].rstd = rstd_of(d, row_sum(d, size, square), share, eps);
    }
    for (int64_t r = 0; r < count; ++r) {
      const Statistics s = of[r];
      each_vector(d, size, [&](int64_t i, auto n) HWY_ATTR {
        auto y = hn::Mul(hn::Sub(shifted(r, i, n, s.origin), s.offset), s.rstd);
        if (weight != nullptr) y = hn::Mul(y, load(d, weight + i, n));
        if (bias != nullptr) y = hn::Add(y, load(d, bias + i, n));
        store(d, y, to + r * size + i, n);
      });
      if (norm.mean == nullptr) continue;
      static_cast<Wide*>(norm.mean)[row + r] = hn::GetLane(hn::Add(s.origin, s.offset));
      static_cast<Wide*>(norm.rstd)[row + r] = hn::GetLane(s.rstd);
    }
  }
}

template <class T>
void normalize(const LayerNorm& norm, int64_t begin, int64_t end) {
  const hn::ScalableTag<Compute<T>> d;
  if (norm.size <= kLanes<decltype(d)>) {
    short_rows<T>(d, norm, begin, end);
  } else {
    long_rows<T>(d, norm, begin, end);
  }
}

}  // namespace
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {
namespace {

constexpr int64_t kElementsPerNanosecond = 8;

/// `mean` and `rstd` are null, or arrays of the widened type.
[[gnu::always_inline]] inline void normalize(const Call& call, In input, Ints shape, In weight,
                                             In bias, double eps, Out out, void* mean, void* rstd) {
  int64_t rows = 1;
  int64_t size = 1;
  for (int64_t d = 0; d < out.dim() - shape.size(); ++d) rows *= out.sizes()[d];
  for (const int64_t length : shape) size *= length;
  const DType dtype = out.dtype();
  const auto loop = plugin::with_floating_type(
      dtype, [&]<class T>() { return OPDOCK_FOR_ISA(backend(call).isa, normalize<T>); });
  const void* scale = array_of(call, weight, widened(dtype));
  const void* shift = array_of(call, bias, widened(dtype));
  on_arrays(call, input, out, dtype, Order::kRowMajor, [&](const void* from, void* to) {
    const LayerNorm norm{from, to, size, eps, scale, shift, mean, rstd};
    share_work(call, rows, out.numel() / kElementsPerNanosecond,
               [&](int64_t begin, int64_t end) { loop(norm, begin, end); });
  });
}

void layer_norm(Call& call, In input, Ints shape, In weight, In bias, double eps, Out out) {
  normalize(call, input, shape, weight, bias, eps, out, nullptr, nullptr);
}

void native_layer_norm(Call& call, In input, Ints shape, In weight, In bias, double eps, Out out,
                       Out mean, Out rstd) {
  const DType wide = widened(out.dtype());
  if (out.numel() == 0) {
    fill(call, mean, 0);
    fill(call, rstd, std::numeric_limits<double>::quiet_NaN());
  } else if (mean.dtype() == wide) {
    normalize(call, input, shape, weight, bias, eps, out, mean.data(), rstd.data());
  } else {
    const View wide_mean = as_output(call, mean, wide);
    const View wide_rstd = as_output(call, rstd, wide);
    normalize(call, input, shape, weight, bias, eps, out, wide_mean.data, wide_rstd.data);
    copy(call, wide_mean, mean);
    copy(call, wide_rstd, rstd);
  }
}

}  // namespace

void add_layer_norm_kernels(plugin::Plugin& plugin) {
  plugin.impl(aten::layer_norm, Direct<layer_norm>());
  plugin.impl(aten::native_layer_norm, Direct<native_layer_norm>());
}

}  // namespace opdock::onednn
#endif
