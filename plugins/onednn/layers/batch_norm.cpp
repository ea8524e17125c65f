// One pass, bound by memory. oneDNN's batch norm takes as long on channels-last tensors, and up to
// three times as long on others.
#include "kernels.hpp"
#include "threads.hpp"
#include "view.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/batch_norm.cpp"
#include <hwy/foreach_target.h>

#include "vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

constexpr int64_t kElementsPerNanosecond = 12;

/// The result is (x - mean) * scale + bias. Folding the mean into the bias would lose digits when
/// the mean is large.
template <class Wide>
struct Channels {
  int64_t count;
  const Wide* mean;
  const Wide* scale;
  const Wide* bias;  ///< may be null
};

template <class T, class Wide>
HWY_FLATTEN void normalize_planes(Channels<Wide> c, const T* from, T* to, int64_t size,
                                  int64_t begin, int64_t end) {
  const hn::ScalableTag<Wide> d;
  int64_t channel = begin % c.count;
  for (int64_t at = begin * size; at < end * size; at += size) {
    const auto mean = hn::Set(d, c.mean[channel]);
    const auto scale = hn::Set(d, c.scale[channel]);
    const auto bias = hn::Set(d, c.bias != nullptr ? c.bias[channel] : 0);
    each_vector(d, size, [&](int64_t i, auto n) HWY_ATTR {
      store(d, hn::MulAdd(hn::Sub(load(d, from + at + i, n), mean), scale, bias), to + at + i, n);
    });
    if (++channel == c.count) channel = 0;
  }
}

template <class T, class Wide>
HWY_FLATTEN void normalize_pixels(Channels<Wide> c, const T* from, T* to, int64_t begin,
                                  int64_t end) {
  const hn::ScalableTag<Wide> d;
  for (int64_t at = begin * c.count; at < end * c.count; at += c.count) {
    each_vector(d, c.count, [&](int64_t i, auto n) HWY_ATTR {
      const auto centred = hn::Sub(load(d, from + at + i, n), load(d, c.mean + i, n));
      const auto bias = c.bias != nullptr ? load(d, c.bias + i, n) : hn::Zero(d);
      store(d, hn::MulAdd(centred, load(d, c.scale + i, n), bias), to + at + i, n);
    });
  }
}

template <class T>
void batch_norm(const Call& call, In input, In weight, In bias, In mean, In variance, double eps,
                Out out) {
  using Wide = Compute<T>;
  const hn::ScalableTag<Wide> d;
  const auto parameter = [&](In vector) {
    return static_cast<const Wide*>(array_of(call, vector, widened(out.dtype())));
  };
  const int64_t count = out.sizes()[1];
  const Wide* weights = parameter(weight);
  const Wide* variances = parameter(variance);
  Wide* scale = call.scratch<Wide>(count + kLanes<decltype(d)>);
  each_vector(d, count, [&](int64_t i, auto n) HWY_ATTR {
    const auto spread = hn::Add(load(d, variances + i, n), hn::Set(d, static_cast<Wide>(eps)));
    const auto factor = weights != nullptr ? load(d, weights + i, n) : hn::Set(d, 1);
    store(d, hn::Div(factor, hn::Sqrt(spread)), scale + i);
  });
  const Channels<Wide> channels{count, parameter(mean), scale, parameter(bias)};

  const int64_t batch = out.sizes()[0];
  int64_t plane = 1;
  for (int64_t dim = 2; dim < out.dim(); ++dim) plane *= out.sizes()[dim];
  const Order order = order_of(out);
  const bool by_pixel = order == Order::kChannelsLast || plane == 1;
  on_arrays(call, input, out, out.dtype(), order, [&](const void* from, void* to) {
    share_work(call, batch * (by_pixel ? plane : count), out.numel() / kElementsPerNanosecond,
               [&](int64_t begin, int64_t end) {
                 const auto* x = static_cast<const T*>(from);
                 if (by_pixel) {
                   normalize_pixels(channels, x, static_cast<T*>(to), begin, end);
                 } else {
                   normalize_planes(channels, x, static_cast<T*>(to), plane, begin, end);
                 }
               });
  });
}

}  // namespace
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {

void add_batch_norm_kernel(plugin::Plugin& plugin) {
  plugin.impl(aten::_native_batch_norm_legit_no_training,
              [](Call& call, In input, In weight, In bias, In mean, In variance, double eps,
                 Out out, Out /*save_mean*/, Out /*save_invstd*/) {
                const auto run = plugin::with_floating_type(out.dtype(), [&]<class T>() {
                  return OPDOCK_FOR_ISA(backend(call).isa, batch_norm<T>);
                });
                run(call, input, weight, bias, mean, variance, eps, out);
              });
}

}  // namespace opdock::onednn
#endif
