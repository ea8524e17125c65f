// Two passes over each row, which stays in the cache between them.
#include "channels.hpp"
#include "kernels.hpp"
#include "threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layers/layer_norm_backward.cpp"
#include <hwy/foreach_target.h>

#include "rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {
namespace {

constexpr int64_t kElementsPerNanosecond = 4;

template <class T>
struct Rows {
  int64_t size;
  const T* grad;
  const T* input;
  const T* mean;
  const T* rstd;
  const T* weight;  ///< may be null
  T* grad_input;    ///< may be null
};

/// `sums` holds the weight's gradient and then the bias's, unless it is null.
template <class T>
HWY_NOINLINE HWY_FLATTEN void differentiate_row(Rows<T> rows, int64_t row, T* sums) {
  const hn::ScalableTag<T> d;
  const int64_t size = rows.size;
  const T* grad = rows.grad + row * size;
  const auto mean = hn::Set(d, rows.mean[row]);
  const auto rstd = hn::Set(d, rows.rstd[row]);
  const auto standard = [&](int64_t i, auto n) HWY_ATTR {
    return hn::Mul(hn::Sub(load(d, rows.input + row * size + i, n), mean), rstd);
  };
  if (sums != nullptr) {
    each_vector(d, size, [&](int64_t i, auto n) HWY_ATTR {
      const auto g = load(d, grad + i, n);
      store(d, hn::MulAdd(g, standard(i, n), load(d, sums + i, n)), sums + i, n);
      store(d, hn::Add(g, load(d, sums + size + i, n)), sums + size + i, n);
    });
  }
  if (rows.grad_input == nullptr) return;

  const auto weighted = [&](int64_t i, auto n) HWY_ATTR {
    const auto g = load(d, grad + i, n);
    return rows.weight != nullptr ? hn::Mul(g, load(d, rows.weight + i, n)) : g;
  };
  const auto product = [&](int64_t i, auto n)
                           HWY_ATTR { return hn::Mul(weighted(i, n), standard(i, n)); };
  const auto count = hn::Set(d, static_cast<T>(size));
  const auto through_mean = hn::Div(row_sum(d, size, weighted), count);
  const auto through_variance = hn::Div(row_sum(d, size, product), count);
  each_vector(d, size, [&](int64_t i, auto n) HWY_ATTR {
    const auto through = hn::MulAdd(standard(i, n), through_variance, through_mean);
    store(d, hn::Mul(hn::Sub(weighted(i, n), through), rstd), rows.grad_input + row * size + i, n);
  });
}

template <class T>
void layer_norm_backward(const Call& call, In grad_out, In input, int64_t size, In mean, In rstd,
                         In weight, Out grad_input, Out grad_weight, Out grad_bias) {
  const DType dtype = widened(input.dtype());
  const auto array = [&](In tensor) {
    return static_cast<const T*>(array_of(call, tensor, dtype));
  };
  const View result = as_output(call, grad_input, dtype);
  const Rows<T> rows{size,
                     array(grad_out),
                     array(input),
                     array(mean),
                     array(rstd),
                     array(weight),
                     grad_input.numel() > 0 ? result.as<T>() : nullptr};

  // Each part of the rows has its own sums, so that the number of threads does not change them.
  constexpr int64_t kMostParts = 64;
  constexpr int64_t kLeastRows = 16;
  const int64_t count = mean.numel();
  const int64_t parts = std::clamp<int64_t>(divide_up(count, kLeastRows), 1, kMostParts);
  const bool wants_sums = grad_weight.numel() > 0 || grad_bias.numel() > 0;
  T* sums = wants_sums ? call.scratch<T>(parts * 2 * size) : nullptr;
  share_work(call, parts, input.numel() / kElementsPerNanosecond, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      T* own = wants_sums ? sums + part * 2 * size : nullptr;
      if (wants_sums) std::fill_n(own, 2 * size, 0);
      for (int64_t row = count * part / parts; row < count * (part + 1) / parts; ++row) {
        differentiate_row(rows, row, own);
      }
    }
  });
  copy(call, result, grad_input);
  if (!wants_sums) return;
  const double* totals = sum_channels(call, {dtype, parts, 2 * size, 1}, {sums}, {sums}).sums;
  write_numbers(call, totals, grad_weight);
  write_numbers(call, totals + size, grad_bias);
}

}  // namespace
}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {

void add_layer_norm_backward_kernel(plugin::Plugin& plugin) {
  plugin.impl(aten::native_layer_norm_backward, [](Call& call, In grad_out, In input, Ints shape,
                                                   In mean, In rstd, In weight, Out grad_input,
                                                   Out grad_weight, Out grad_bias) {
    int64_t size = 1;
    for (const int64_t length : shape) size *= length;
    const Isa isa = backend(call).isa;
    const auto run = input.dtype() == plugin::f64 ? OPDOCK_FOR_ISA(isa, layer_norm_backward<double>)
                                                  : OPDOCK_FOR_ISA(isa, layer_norm_backward<float>);
    run(call, grad_out, input, size, mean, rstd, weight, grad_input, grad_weight, grad_bias);
  });
}

}  // namespace opdock::onednn
#endif
