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

Device choose_device(const Backend& backend, int index) {
  const auto count = std::max<int64_t>(std::ssize(backend.devices), 1);
  if (index < 0 || index >= count) {
    fail("backend \"{}\" has no device {}; {}", backend.name, index,
         count == 1 ? "leave out --device" : fmt::format("give one from 0 to {}", count - 1));
  }
  return backend.devices.empty() ? kHost : backend.devices[static_cast<size_t>(index)];
}

}  // namespace

Target::Target(const Config& config, const Options& options)
    : reference_(&Router::get({.backends = {{.plugin = kReference}}})),
      samples_(!options.thorough && options.case_id.empty()) {
  const BackendConfig entry = entry_for(config, options.plugin);
  Config own{
      .backends = {entry}, .plugin_paths = config.plugin_paths, .fallback = FallbackPolicy::kAllow};
  alone_ = &Router::get(own);
  add_plugin_subjects();
  own.pins = {{.pattern = kCopy, .plugin = kReference}};
  helped_ = &Router::get(own);
  settings_ = entry.options;
  device_ = choose_device(backend(), options.device);
  // The origin is FILE:LINE:COLUMN.
  config_file_ = entry.origin.substr(0, entry.origin.rfind(':', entry.origin.rfind(':') - 1));
}

DTypeSet Target::dtypes(const Operator& op) const {
  const Kernel* kernel = backend().kernel(op);
  return kernel != nullptr ? kernel->dtypes : DTypeSet();
}

Decision::Way Target::way(const Operator& op, DType dtype) const {
  return alone_->decide(op, dtype, device_).way;
}

const Router& Target::router_for(const Operator& op, DType dtype) const {
  return op.name() != kCopy && way(op, dtype) == Decision::Way::kKernel ? *helped_ : *alone_;
}

}  // namespace opdock::conformance
