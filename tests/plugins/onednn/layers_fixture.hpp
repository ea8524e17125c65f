// Runs the oneDNN plugin's layers beside the reference, for each instruction set and thread count.
#pragma once

#include <gtest/gtest.h>
#include <opdock/opdock.hpp>

#include <cmath>
#include <functional>
#include <string>

namespace opdock::layers_test {

inline Config onednn(const std::string& isa = "avx512", int threads = 2) {
  return {.backends = {{.plugin = "onednn",
                        .options = {{"isa", isa}, {"threads", std::to_string(threads)}}}},
          .fallback = FallbackPolicy::kError};
}

/// Outside `expect_agreement`, calls go to the reference.
class Layers : public testing::Test {
 protected:
  Layers() { manual_seed(1); }

 private:
  UseBackends reference_{Config{.backends = {{.plugin = "reference"}}}};
};

inline Tensor channels_last(const Tensor& image) {
  return contiguous(image,
                    image.dim() == 4 ? MemoryFormat::kChannelsLast : MemoryFormat::kChannelsLast3d);
}

/// A constant copy, as a loaded model's weights are.
inline Tensor frozen(const Tensor& tensor) {
  Tensor copy = clone(tensor);
  copy.freeze();
  return copy;
}

/// The same elements, with a gap after each.
inline Tensor spaced(const Tensor& tensor) {
  Dims sizes(tensor.sizes());
  sizes.push_back(2);
  return copy_(select(zeros(sizes, tensor.dtype()), -1, 1), tensor);
}

/// Finite elements may differ by a rounding to their dtype, and by a sum's error beside the
/// largest.
inline testing::AssertionResult agree(const Tensor& actual, const Tensor& expected) {
  const DType dtype = expected.dtype();
  if (actual.dtype() != dtype || actual.sizes() != expected.sizes()) {
    return testing::AssertionFailure() << "the dtypes or the sizes differ";
  }
  const double rounding = dtype == kBFloat16 ? 0x1p-7 : dtype == kFloat16 ? 0x1p-10 : 0;
  const double summing = dtype == kFloat32 || rounding > 0 ? 5e-6 : 1e-10;
  const Tensor wide_actual = contiguous(to(actual, kFloat64));
  const Tensor wide_expected = contiguous(to(expected, kFloat64));
  const auto* got = wide_actual.data<double>();
  const auto* wanted = wide_expected.data<double>();
  const int64_t count = expected.numel();
  double largest = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (std::isfinite(wanted[i])) largest = std::fmax(largest, std::fabs(wanted[i]));
  }
  for (int64_t i = 0; i < count; ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    const double allowed = summing * largest + rounding * std::fabs(wanted[i]);
    if (std::isfinite(wanted[i]) && std::fabs(got[i] - wanted[i]) <= allowed) continue;
    return testing::AssertionFailure()
           << "element " << i << " is " << got[i] << ", and should be " << wanted[i];
  }
  return testing::AssertionSuccess();
}

inline void expect_agreement(const std::function<Tensor()>& compute) {
  const Tensor expected = compute();
  for (const auto& [isa, threads] : {std::pair{"avx512", 2}, {"avx2", 3}, {"baseline", 1}}) {
    const Tensor actual = [&] {
      const UseBackends tuned(onednn(isa, threads));
      return compute();
    }();
    EXPECT_TRUE(agree(actual, expected)) << "with " << isa << " on " << threads << " threads";
  }
}

}  // namespace opdock::layers_test

#define EXPECT_AGREEMENT(call)                          \
  do {                                                  \
    SCOPED_TRACE(#call);                                \
    expect_agreement([&]() -> Tensor { return call; }); \
  } while (false)
