#include <hwy/targets.h>
#include <opdock/plugin/registration.hpp>

#include <strings.h>
#include <algorithm>

#include "backend.hpp"
#include "layers/layers.hpp"
#include "loops/loops.hpp"

namespace opdock::onednn {
namespace {

constexpr int kMostThreads = 1024;

Isa best_isa() {
  const int64_t targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) return Isa::kAvx512;
  return (targets & HWY_AVX2) != 0 ? Isa::kAvx2 : Isa::kBaseline;
}

Isa isa_limit(const char* option) {
  if (option == nullptr || strcasecmp(option, "avx512") == 0) return Isa::kAvx512;
  if (strcasecmp(option, "avx2") == 0) return Isa::kAvx2;
  if (strcasecmp(option, "baseline") == 0) return Isa::kBaseline;
  plugin::fail(OPDOCK_INVALID_ARGUMENT, "option isa is \"%s\"; give avx512, avx2 or baseline",
               option);
}

void open(plugin::Plugin& plugin) {
  const Backend& state = plugin.make_state<Backend>(Backend{
      .threads = static_cast<int>(plugin.int_option("threads", 0, 1, kMostThreads)),
      .isa = std::min(best_isa(), isa_limit(plugin.option("isa"))),
  });
  add_pointwise_kernels(plugin, state.isa);
  add_copy_kernel(plugin, state.isa);
  add_reduction_kernels(plugin, state.isa);
  add_amax_kernel(plugin);
  add_line_kernels(plugin);
  add_indexing_kernels(plugin);
  add_scatter_kernels(plugin);
  add_factory_kernels(plugin);
  add_layer_kernels(plugin);
}

}  // namespace
}  // namespace opdock::onednn

OPDOCK_PLUGIN(onednn, plugin, "The tuned CPU backend, on oneDNN and Highway") {
  opdock::onednn::open(plugin);
}
