#include <bench/plugin/operators.hpp>
#include <opdock/plugin.hpp>

using namespace opdock::plugin;

OPDOCK_PLUGIN(empty, plugin) {
  plugin.impl(bench::nothing, [](Call&, In, In) {});
}
