#pragma once

#include <opdock/watcher.hpp>

#include "run/outcome.hpp"
#include "run/target.hpp"

namespace opdock::conformance {

/// Sees who does the work of a call of `op`, and what its kernel does besides.
class Witness : public Watcher {
 public:
  Witness(const Target& target, const Operator& op) : target_(target), op_(op) {}

  /// Gives the kernel of `op` poisoned and guarded stand-ins for the outputs that the core has
  /// allocated: all but `guarded`, which may be undefined. Each such launch is waited for.
  void guard_outputs(const Tensor& guarded);

  void watch(const Launch& launch) override;

  /// What the call counts as if it is right.
  Verdict verdict() const;
  /// The operators that the plugin ran, each once.
  std::span<const Operator* const> launched() const { return launched_; }
  /// The first wrong that a kernel did outside its results, or nothing.
  const std::string& misdeed() const { return misdeed_; }

 private:
  void run_guarded(const Launch& launch);

  const Target& target_;
  const Operator& op_;
  bool guards_ = false;
  const void* guarded_ = nullptr;
  std::vector<const Operator*> launched_;
  bool copied_elsewhere_ = false;
  bool fell_back_ = false;
  std::string misdeed_;
};

}  // namespace opdock::conformance
