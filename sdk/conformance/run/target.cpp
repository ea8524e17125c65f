#include "run/target.hpp"

#include <opdock/fail.hpp>
#include <opdock/manifest.hpp>

#include <algorithm>

namespace opdock::conformance {
namespace {

constexpr const char* kReference = "reference";
constexpr const char* kCopy = "aten::copy";

BackendConfig entry_for(const Config& config, const std::string& plugin) {
  for (BackendConfig entry : config.backends) {
    std::error_code missing;
    const bool same = is_plugin_path(plugin)
                          ? is_plugin_path(entry.plugin) &&
                                std::filesystem::equivalent(plugin, entry.plugin, missing)
                          : lower_case(plugin) == entry.plugin;
    entry.optional = false;
    if (same) return entry;
  }
  return {.plugin = plugin};
}

/// How many of the operator's calls have gone past the preferred backend's kernel.
uint64_t detours(const Router& router, const Operator& op) {
  if (op.schema().kind == OpKind::kComposite) return router.expansions(op);
  uint64_t calls = 0;
  for (const Fallback& fallback : router.fallbacks()) {
    if (fallback.op == &op) calls += fallback.calls;
  }
  return calls;
}

}  // namespace

Target::Target(const Config& config, const std::string& plugin)
    : reference_(&Router::get({.backends = {{.plugin = kReference}}})) {
  const BackendConfig entry = entry_for(config, plugin);
  Config own{
      .backends = {entry}, .plugin_paths = config.plugin_paths, .fallback = FallbackPolicy::kAllow};
  alone_ = &Router::get(own);
  own.pins = {{.pattern = kCopy, .plugin = kReference}};
  helped_ = &Router::get(own);
  if (entry.options.empty()) return;
  // The origin is FILE:LINE:COLUMN.
  options_file_ = entry.origin.substr(0, entry.origin.rfind(':', entry.origin.rfind(':') - 1));
}

DTypeSet Target::dtypes(const Operator& op) const {
  const Kernel* kernel = backend().kernel(op);
  return kernel != nullptr ? kernel->dtypes : DTypeSet();
}

Answer Target::answer(const Operator& op, const Call& call) const {
  const Router& router = op.name() == kCopy ? *alone_ : *helped_;
  const UseBackends use(router);
  const uint64_t before = detours(router, op);
  Answer answer;
  try {
    answer.results = call.run();
  } catch (const Error& error) {
    answer.error = error;
  }
  answer.served = detours(router, op) == before;
  return answer;
}

}  // namespace opdock::conformance
