#pragma once

#include <opdock/conformance.hpp>

namespace opdock::conformance {

/// A run on the plugin in faulty/, with this fault switched on.
inline Report run_faulty(const std::string& fault, Options options, Config config = {}) {
  options.plugin = FAULTY_PLUGIN;
  config.backends.push_back({.plugin = FAULTY_PLUGIN, .options = {{"fault", fault}}});
  return run(config, options);
}

}  // namespace opdock::conformance
