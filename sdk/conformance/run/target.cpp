#include "run/target.hpp"

#include <opdock/fail.hpp>
#include <opdock/manifest.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "plugin_subjects.hpp"

namespace opdock::conformance {
namespace {

constexpr const char* kReference = "reference";
constexpr const char* kCopy = "aten::copy";

/// The library that a name or a path leads to, with no code run. Empty for an unknown name.
std::filesystem::path library_of(const std::string& plugin, const Config& config) {
  return locate_plugin(plugin, config.plugin_paths).value_or(Manifest()).library;
}

/// The config's entry for the plugin, however each of them names it.
BackendConfig entry_for(const Config& config, const std::string& plugin) {
  const std::filesystem::path library = library_of(plugin, config);
  const auto is_same = [&](const BackendConfig& entry) {
    try {
      // With no manifest to be found, only the plugin itself knows its name.
      if (library.empty()) {
        return lower_case(load_backend(entry, config.plugin_paths).name) == lower_case(plugin);
      }
      std::error_code missing;
      return std::filesystem::equivalent(library, library_of(entry.plugin, config), missing);
    } catch (const Error&) {
      return false;  // another backend's faults are not this run's
    }
  };
  const auto found = std::ranges::find_if(config.backends, is_same);
  BackendConfig entry = found != config.backends.end() ? *found : BackendConfig{.plugin = plugin};
  entry.optional = false;
  return entry;
}

/// How many calls of `op`, or of any operator if it is null, have gone past the preferred backend's
/// kernel.
uint64_t detours(const Router& router, const Operator* op) {
  if (op != nullptr && op->schema().kind == OpKind::kComposite) return router.expansions(*op);
  uint64_t calls = 0;
  for (const Fallback& fallback : router.fallbacks()) {
    if (op == nullptr || fallback.op == op) calls += fallback.calls;
  }
  return calls;
}

Answer answer_on(const Router& router, const Operator* watched, const Work& work) {
  const UseBackends use(router);
  const uint64_t before = detours(router, watched);
  Answer answer;
  try {
    answer.results = work();
  } catch (const Error& error) {
    answer.error = error;
  }
  answer.served = detours(router, watched) == before;
  return answer;
}

}  // namespace

Target::Target(const Config& config, const Options& options)
    : reference_(&Router::get({.backends = {{.plugin = kReference}}})) {
  const BackendConfig entry = entry_for(config, options.plugin);
  Config own{
      .backends = {entry}, .plugin_paths = config.plugin_paths, .fallback = FallbackPolicy::kAllow};
  alone_ = &Router::get(own);
  add_plugin_subjects();
  own.pins = {{.pattern = kCopy, .plugin = kReference}};
  helped_ = &Router::get(own);
  // The origin is FILE:LINE:COLUMN.
  config_file_ = entry.origin.substr(0, entry.origin.rfind(':', entry.origin.rfind(':') - 1));
}

DTypeSet Target::dtypes(const Operator& op) const {
  const Kernel* kernel = backend().kernel(op);
  return kernel != nullptr ? kernel->dtypes : DTypeSet();
}

const Router& Target::router_for(const Operator& op) const {
  return op.name() == kCopy ? *alone_ : *helped_;
}

Answer Target::answer(const Operator& op, const Call& call) const {
  return answer_on(router_for(op), &op, [&] { return call.run(); });
}

Answer Target::answer_all(const Operator& op, const Work& work) const {
  return answer_on(router_for(op), nullptr, work);
}

}  // namespace opdock::conformance
