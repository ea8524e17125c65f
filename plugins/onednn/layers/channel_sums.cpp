// Widening to float64 costs less than waiting for memory. It lets one pass give a float32 variance
// in full, and needs no tree of partial sums.
#include "channels.hpp"
#include "threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/channel_sums.cpp"
#include <hwy/foreach_target.h>

#include "vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

using D = hn::ScalableTag<double>;
using V = hn::Vec<D>;

constexpr int64_t kElementsPerNanosecond = 8;

template <class T, class Count>
HWY_INLINE V deviation(const Deviations& of, int64_t at, Count count, V origin) {
  const auto v = load(hn::Rebind<Compute<T>, D>(), static_cast<const T*>(of.elements) + at, count);
  if constexpr (std::is_same_v<T, double>) {
    return hn::Sub(v, origin);
  } else {
    return hn::Sub(hn::PromoteTo(D(), v), origin);
  }
}

/// Channels [begin, end), with neighbours in a plane in the lanes.
template <class T>
HWY_NOINLINE HWY_FLATTEN void sum_planes(ChannelLayout layout, Deviations a, Deviations b,
                                         ChannelSums to, int64_t begin, int64_t end) {
  constexpr int kChains = 4;
  const D d;
  for (int64_t channel = begin; channel < end; ++channel) {
    const V a_origin = hn::Set(d, a.origins[channel]);
    const V b_origin = hn::Set(d, b.origins[channel]);
    V sums[kChains];
    V products[kChains];
    unrolled<kChains>([&](int k) HWY_ATTR { sums[k] = products[k] = hn::Zero(d); });
    for (int64_t image = 0; image < layout.outer; ++image) {
      const int64_t plane = (image * layout.channels + channel) * layout.inner;
      each_group<kChains>(d, layout.inner, [&]<int Vectors>(int64_t i, auto n) HWY_ATTR {
        unrolled<Vectors>([&](int k) HWY_ATTR {
          const int64_t at = plane + i + k * kLanes<D>;
          const V x = first_lanes(d, deviation<T>(a, at, n, a_origin), n, 0);
          sums[k] = hn::Add(sums[k], x);
          products[k] = hn::MulAdd(x, deviation<T>(b, at, n, b_origin), products[k]);
        });
      });
    }
    const auto total = [&](const V(&v)[kChains]) HWY_ATTR {
      return hn::ReduceSum(d, hn::Add(hn::Add(v[0], v[1]), hn::Add(v[2], v[3])));
    };
    to.sums[channel] = total(sums);
    to.products[channel] = total(products);
  }
}

/// Adds pixels [begin, end) to the sums, with channels in the lanes.
template <class T>
HWY_NOINLINE HWY_FLATTEN void add_pixels(int64_t channels, Deviations a, Deviations b,
                                         ChannelSums to, int64_t begin, int64_t end) {
  constexpr int64_t kTogether = 8;
  const D d;
  for (int64_t first = begin; first < end; first += kTogether) {
    const int64_t stop = std::min(first + kTogether, end) * channels;
    each_vector(d, channels, [&](int64_t i, auto n) HWY_ATTR {
      const V a_origin = load(d, a.origins + i, n);
      const V b_origin = load(d, b.origins + i, n);
      V sum = load(d, to.sums + i, n);
      V product = load(d, to.products + i, n);
      for (int64_t at = first * channels + i; at < stop; at += channels) {
        const V x = deviation<T>(a, at, n, a_origin);
        sum = hn::Add(sum, x);
        product = hn::MulAdd(x, deviation<T>(b, at, n, b_origin), product);
      }
      store(d, sum, to.sums + i, n);
      store(d, product, to.products + i, n);
    });
  }
}

template <class T>
ChannelSums sum_channels(const Call& call, ChannelLayout layout, Deviations a, Deviations b) {
  constexpr int64_t kMostParts = 32;
  constexpr int64_t kLeastPixels = 64;
  const int64_t channels = layout.channels;
  const bool by_pixel = layout.inner == 1;
  const int64_t parts =
      by_pixel ? std::clamp<int64_t>(layout.outer / kLeastPixels, 1, kMostParts) : 1;
  // A row of zeros, and then two rows for each part.
  const int64_t room = (1 + 2 * parts) * channels;
  auto* zeros = call.scratch<double>(room);
  std::fill_n(zeros, room, 0);
  if (a.origins == nullptr) a.origins = zeros;
  if (b.origins == nullptr) b.origins = zeros;
  const auto part = [&](int64_t p) {
    return ChannelSums{zeros + (1 + 2 * p) * channels, zeros + (2 + 2 * p) * channels};
  };

  const int64_t nanoseconds = layout.members() * channels / kElementsPerNanosecond;
  share_work(call, by_pixel ? parts : channels, nanoseconds, [&](int64_t begin, int64_t end) {
    if (!by_pixel) return sum_planes<T>(layout, a, b, part(0), begin, end);
    for (int64_t p = begin; p < end; ++p) {
      add_pixels<T>(channels, a, b, part(p), layout.outer * p / parts,
                    layout.outer * (p + 1) / parts);
    }
  });
  double* totals = part(0).sums;
  for (int64_t p = 1; p < parts; ++p) {
    each_vector(D(), 2 * channels, [&](int64_t i, auto n) HWY_ATTR {
      store(D(), hn::Add(load(D(), totals + i, n), load(D(), part(p).sums + i, n)), totals + i, n);
    });
  }
  return part(0);
}

}  // namespace
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {

ChannelSums sum_channels(const Call& call, ChannelLayout layout, Deviations a, Deviations b) {
  const auto run = plugin::with_floating_type(
      layout.dtype, [&]<class T>() { return OPDOCK_FOR_ISA(backend(call).isa, sum_channels<T>); });
  return run(call, layout, a, b);
}

}  // namespace opdock::onednn
#endif
