// The empty operator and its typed function, in a shared library, where ATen's and ours are too.
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

TORCH_LIBRARY(bench, library) { library.def("nothing(Tensor a, Tensor b) -> ()"); }

namespace bench {

[[gnu::visibility("default")]] void nothing(const at::Tensor& a, const at::Tensor& b) {
  static const auto op = c10::Dispatcher::singleton()
                             .findSchemaOrThrow("bench::nothing", "")
                             .typed<void(const at::Tensor&, const at::Tensor&)>();
  op.call(a, b);
}

}  // namespace bench
