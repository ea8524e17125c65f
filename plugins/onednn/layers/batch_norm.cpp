// One pass, bound by memory. oneDNN's batch norm takes as long on channels-last tensors, and up to
// three times as long on others.
#include "channels.hpp"
#include "kernels.hpp"
#include "threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/batch_norm.cpp"
#include <hwy/foreach_target.h>

#include "vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

constexpr int64_t kElementsPerNanosecond = 12;

/// A ChannelMap's numbers for the lanes of one vector.
template <class D>
struct Numbers {
  hn::Vec<D> mean, scale, bias, factor;
};

template <class D, class T, class Count>
HWY_INLINE void map_vector(D d, const Numbers<D>& c, const T* from, const T* addend, T* to,
                           int64_t at, Count n) {
  auto y = hn::MulAdd(hn::Sub(load(d, from + at, n), c.mean), c.scale, c.bias);
  if (addend != nullptr) y = hn::Mul(hn::Add(y, load(d, addend + at, n)), c.factor);
  store(d, y, to + at, n);
}

template <class T>
HWY_FLATTEN void map_planes(ChannelLayout layout, ChannelMap map, const T* from, T* to,
                            int64_t begin, int64_t end) {
  const hn::ScalableTag<Compute<T>> d;
  int64_t channel = begin % layout.channels;
  const auto number = [&](const void* array) HWY_ATTR {
    return hn::Set(d, array != nullptr ? static_cast<const Compute<T>*>(array)[channel] : 0);
  };
  for (int64_t at = begin * layout.inner; at < end * layout.inner; at += layout.inner) {
    const Numbers<hn::ScalableTag<Compute<T>>> numbers{number(map.mean), number(map.scale),
                                                       number(map.bias), number(map.factor)};
    each_vector(d, layout.inner, [&](int64_t i, auto n) HWY_ATTR {
      map_vector(d, numbers, from, static_cast<const T*>(map.addend), to, at + i, n);
    });
    if (++channel == layout.channels) channel = 0;
  }
}

template <class T>
HWY_FLATTEN void map_pixels(int64_t channels, ChannelMap map, const T* from, T* to, int64_t begin,
                            int64_t end) {
  const hn::ScalableTag<Compute<T>> d;
  for (int64_t at = begin * channels; at < end * channels; at += channels) {
    each_vector(d, channels, [&](int64_t i, auto n) HWY_ATTR {
      const auto number = [&](const void* array) HWY_ATTR {
        return array != nullptr ? load(d, static_cast<const Compute<T>*>(array) + i, n)
                                : hn::Zero(d);
      };
      map_vector(d, {number(map.mean), number(map.scale), number(map.bias), number(map.factor)},
                 from, static_cast<const T*>(map.addend), to, at + i, n);
    });
  }
}

template <class T>
void map_channels(const Call& call, ChannelLayout layout, const ChannelMap& map, const void* from,
                  void* to) {
  const bool by_pixel = layout.inner == 1;
  share_work(call, layout.outer * (by_pixel ? 1 : layout.channels),
             layout.members() * layout.channels / kElementsPerNanosecond,
             [&](int64_t begin, int64_t end) {
               const auto* x = static_cast<const T*>(from);
               if (by_pixel) {
                 map_pixels(layout.channels, map, x, static_cast<T*>(to), begin, end);
               } else {
                 map_planes(layout, map, x, static_cast<T*>(to), begin, end);
               }
             });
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
  const ChannelMap map{parameter(mean), scale, parameter(bias)};
  const Order order = order_of(out);
  on_arrays(call, input, out, out.dtype(), order, [&](const void* from, void* to) {
    map_channels<T>(call, channel_layout(out, order), map, from, to);
  });
}

}  // namespace
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {

void map_channels(const Call& call, ChannelLayout layout, const ChannelMap& map, const void* from,
                  void* to) {
  const auto run = plugin::with_floating_type(
      layout.dtype, [&]<class T>() { return OPDOCK_FOR_ISA(backend(call).isa, map_channels<T>); });
  run(call, layout, map, from, to);
}

void batch_norm(const Call& call, In input, In weight, In bias, In mean, In variance, double eps,
                Out out) {
  const auto run = plugin::with_floating_type(
      out.dtype(), [&]<class T>() { return OPDOCK_FOR_ISA(backend(call).isa, batch_norm<T>); });
  run(call, input, weight, bias, mean, variance, eps, out);
}

void add_batch_norm_kernel(plugin::Plugin& plugin) {
  plugin.impl(aten::_native_batch_norm_legit_no_training,
              [](Call& call, In input, In weight, In bias, In mean, In variance, double eps,
                 Out out, Out /*save_mean*/, Out /*save_invstd*/) {
                batch_norm(call, input, weight, bias, mean, variance, eps, out);
              });
}

}  // namespace opdock::onednn
#endif
