#pragma once

#include <ATen/ATen.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/autograd/autograd.h>

namespace side {

using namespace at;
using Sizes = IntArrayRef;
using Session = c10::InferenceMode;

struct Training {
  c10::InferenceMode off{false};
};
using torch::autograd::grad;
inline Tensor leaf(const Tensor& a) { return a.requires_grad_(); }

inline constexpr ScalarType kInt64 = kLong;
inline constexpr ScalarType kFloat16 = kHalf;
inline constexpr ScalarType kFloat64 = kDouble;

// ATen has these only as methods.
inline const Tensor& add_(const Tensor& a, const Tensor& b) { return a.add_(b); }
inline const Tensor& relu_(const Tensor& a) { return a.relu_(); }
inline Tensor contiguous(const Tensor& a) { return a.contiguous(); }
inline Tensor to(const Tensor& a, ScalarType dtype) { return a.to(dtype); }
inline Tensor view(const Tensor& a, Sizes sizes) { return a.view(sizes); }

}  // namespace side
