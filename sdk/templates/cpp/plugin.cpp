// The host has checked the arguments, promoted the dtypes, broadcast the inputs and allocated the
// outputs. A kernel only fills those. What has no kernel here is decomposed, or else falls back.
#include <opdock/plugin.hpp>

using namespace opdock::plugin;

namespace {

// `map` walks tensors of any strides. Written this way round, NaN stays NaN.
void relu(Call& /*call*/, In self, Out out) {
  map<float>(out, self, [](float x) { return x < 0 ? 0.0F : x; });
}

void add(Call& /*call*/, In self, In other, Scalar alpha, Out out) {
  const auto factor = alpha.as<float>();
  map<float>(out, self, other, [factor](float x, float y) { return x + factor * y; });
}

}  // namespace

OPDOCK_PLUGIN(acme, plugin) {
  plugin.impl(aten::relu, relu, {.dtypes = {f32}});
  plugin.impl(aten::add_Tensor, add, {.dtypes = {f32}});
}
