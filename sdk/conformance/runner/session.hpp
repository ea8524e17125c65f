#pragma once

#include "run/target.hpp"
#include "runner/executor.hpp"

namespace opdock::conformance {

struct Case;

/// Loads the plugin into this process, and runs cases on it.
class Session : public Executor {
 public:
  /// `on_draw` hears of a call that is to be described, before the plugin can crash on it.
  Session(const Config& config, const Options& options,
          std::function<void(const Drawing&)> on_draw = {})
      : options_(options), target_(config, options), on_draw_(std::move(on_draw)) {}

  Plan plan() override { return make_plan(target_, options_); }
  void run(const Request& request, const Listener& listener) override;

 private:
  Result attempt(const Case& of, const Request& request) const;

  Options options_;
  Target target_;
  std::function<void(const Drawing&)> on_draw_;
};

}  // namespace opdock::conformance
