#include <ATen/core/Tensor.h>
#include <torch/library.h>

namespace {
void nothing(const at::Tensor& /*a*/, const at::Tensor& /*b*/) {}
}  // namespace

TORCH_LIBRARY_IMPL(bench, CPU, library) { library.impl("nothing", TORCH_FN(nothing)); }
