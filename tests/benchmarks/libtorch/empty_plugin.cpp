#include <ATen/core/Tensor.h>
#include <torch/library.h>

namespace {
void nothing(const at::Tensor& /*a*/, const at::Tensor& /*b*/) {}
}  // namespace

TORCH_LIBRARY(bench, library) { library.def("nothing(Tensor a, Tensor b) -> ()"); }
TORCH_LIBRARY_IMPL(bench, CPU, library) { library.impl("nothing", TORCH_FN(nothing)); }
