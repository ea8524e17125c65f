// The plugin whose compile time is measured.
#include <opdock/plugin.hpp>

using namespace opdock::plugin;

void relu(Call& /*call*/, In self, Out out) {
  map<float>(out, self, [](float x) { return x < 0 ? 0.0F : x; });
}

OPDOCK_PLUGIN(acme, plugin) { plugin.impl(aten::relu, relu, {.dtypes = {f32}}); }
