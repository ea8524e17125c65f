#pragma once

#include <set>

#include "run/target.hpp"
#include "suites/device_table.hpp"

namespace opdock::conformance {

/// One more backend of the plugin, with the target's options, that the kit opens as its host.
class OwnBackend {
 public:
  /// Changes the table before the plugin sees it. Zeros follow it, for a larger `struct_size`.
  using Edit = void (*)(OpdockHost& host);
  static constexpr uint32_t kRoom = 256;

  /// Throws the error of `open`.
  explicit OwnBackend(const Target& target, Edit edit = nullptr);
  OwnBackend(const OwnBackend&) = delete;
  OwnBackend& operator=(const OwnBackend&) = delete;
  ~OwnBackend();

  /// The core's table, which gives the errors that `check_status` takes.
  static const OpdockHost& core_host(const Target& target);

  const OpdockPlugin& plugin() const { return plugin_; }
  void* state() const { return state_; }
  /// The operators that it added kernels for.
  const std::set<std::string>& kernels() const { return kernels_; }
  DeviceTable device(int32_t index) const { return {plugin_, state_, index}; }

 private:
  const Target& target_;
  OpdockPlugin plugin_{};
  void* state_ = nullptr;
  std::set<std::string> kernels_;
};

}  // namespace opdock::conformance
