#include "lineup.hpp"

#include <opdock/fail.hpp>
#include <opdock/log.hpp>
#include <opdock/manifest.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace opdock {
namespace {

// The only plugins that the core knows by name: the config's documented defaults.
constexpr const char* kDefaultFirst = "onednn";
constexpr const char* kAlwaysLast = "reference";

[[noreturn]] void fail_at(const std::string& origin, const Error& error) {
  fail(error.code(), "{}{}{}", origin, origin.empty() ? "" : ": ", error.what());
}

/// Null for an optional backend that cannot load.
const Backend* load(const BackendConfig& entry, const Config& config) try {
  const Backend& backend = load_backend(entry, config.plugin_paths);
  if (!backend.refused.empty()) {
    const std::string message =
        fmt::format("backend \"{}\": {}", backend.name, fmt::join(backend.refused, "\n  "));
    if (!entry.optional) fail("{}", message);
    log_message(LogLevel::kWarning, message);
  }
  return &backend;
} catch (const Error& error) {
  if (!entry.optional) fail_at(entry.origin, error);
  // A missing plugin or driver is what `optional` is for. Anything else may be a mistake.
  log_message(error.code() == ErrorCode::kUnavailable ? LogLevel::kInfo : LogLevel::kWarning,
              fmt::format("skipping the optional backend {}: {}", entry.plugin, error.what()));
  return nullptr;
}

std::vector<BackendConfig> listed_backends(const Config& config) {
  if (!config.backends.empty()) return config.backends;
  const std::vector<FoundPlugin> found = find_plugins(config.plugin_paths);
  if (std::ranges::find(found, kDefaultFirst, &FoundPlugin::name) == found.end()) return {};
  return {{.plugin = kDefaultFirst}};
}

BackendConfig settings_of(const Pin& pin, const Config& config) {
  for (const std::vector<BackendConfig>* list : {&config.backends, &config.replaced}) {
    const auto found = std::ranges::find(*list, pin.plugin, &BackendConfig::plugin);
    if (found != list->end()) return {found->plugin, found->optional, found->options};
  }
  return {pin.plugin};
}

void add_pin(const Pin& pin, const Config& config, Lineup& lineup) try {
  const std::vector<const Operator*> operators = require_operators(pin.pattern);
  const auto named = std::ranges::find_if(lineup.backends, [&](const Backend* backend) {
    return lower_case(backend->name) == lower_case(pin.plugin);
  });
  const Backend* backend =
      named != lineup.backends.end() ? *named : load(settings_of(pin, config), config);
  if (backend == nullptr) return;

  bool pinned = false;
  for (const Operator* op : operators) {
    if (op->schema().variant_of != nullptr) op = op->schema().variant_of;
    if (op->schema().kind != OpKind::kComposite && backend->kernel(*op) == nullptr) continue;
    lineup.pins[op->index()] = backend;
    pinned = true;
  }
  if (pinned) return;
  if (operators.front()->schema().kind == OpKind::kView) {
    fail("{} is a view, which no backend runs; remove this pin", pin.pattern);
  }
  fail("backend \"{}\" has no kernel for {}; pin it to another", backend->name, pin.pattern);
} catch (const Error& error) {
  fail_at(pin.origin, error);
}

}  // namespace

Lineup load_lineup(const Config& config) {
  Lineup lineup{.backends = {}, .pins = {}, .fallback = config.fallback};
  const auto has = [&](std::string_view name) {
    return std::ranges::find(lineup.backends, name, &Backend::name) != lineup.backends.end();
  };
  for (const BackendConfig& entry : listed_backends(config)) {
    const Backend* backend = load(entry, config);
    if (backend == nullptr) continue;
    if (has(backend->name)) {
      fail_at(entry.origin, Error(ErrorCode::kInvalidArgument,
                                  "backend \"" + backend->name + "\" is listed twice; keep one"));
    }
    lineup.backends.push_back(backend);
  }
  if (!has(kAlwaysLast)) lineup.backends.push_back(load({.plugin = kAlwaysLast}, config));
  for (const Pin& pin : config.pins) add_pin(pin, config, lineup);
  return lineup;
}

}  // namespace opdock
