// The plugin whose compile time is measured. It includes no more than it needs.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <torch/library.h>

at::Tensor relu(const at::Tensor& self) {
  const at::Tensor input = self.contiguous();
  at::Tensor out = at::empty_like(input);
  const float* x = input.const_data_ptr<float>();
  float* y = out.mutable_data_ptr<float>();
  for (int64_t i = 0; i < input.numel(); ++i) y[i] = x[i] < 0 ? 0.0F : x[i];
  return out;
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) { library.impl("relu", TORCH_FN(relu)); }
