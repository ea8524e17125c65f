#pragma once

#include <opdock/conformance.hpp>
#include <opdock/device.hpp>
#include <opdock/router.hpp>

#include "call.hpp"

namespace opdock::conformance {

/// The plugin under test, and the reference beside it. Of the user's config, only the plugin paths
/// and the plugin's options count. Any number of threads may use it.
class Target {
 public:
  Target(const Config& config, const Options& options);

  const Backend& backend() const { return *alone_->backends().front(); }
  /// The plugin, with the reference behind it.
  const Router& router() const { return *alone_; }
  const Router& reference() const { return *reference_; }
  /// The config file that lists the plugin, or empty.
  const std::string& config_file() const { return config_file_; }
  /// The options that the backend was opened with.
  const std::map<std::string, std::string>& settings() const { return settings_; }

  Device device() const { return device_; }
  const DeviceInfo& limits() const { return info_of(device_); }
  /// Whether the run leaves out most cases of the operators that are decomposed.
  bool samples() const { return samples_; }

  /// Those that the plugin's kernel for `op` takes. Empty if it has none.
  DTypeSet dtypes(const Operator& op) const;
  /// How the plugin would serve a call, as far as its dtype tells.
  Decision::Way way(const Operator& op, DType dtype) const;
  /// For a call of `op`. If the plugin has a kernel for it, the reference makes the copies that the
  /// core needs around that, so that a fault in `copy` stays its own.
  const Router& router_for(const Operator& op, DType dtype) const;

 private:
  const Router* reference_;
  const Router* alone_;
  const Router* helped_;
  std::string config_file_;
  std::map<std::string, std::string> settings_;
  Device device_ = kHost;
  bool samples_;
};

}  // namespace opdock::conformance
