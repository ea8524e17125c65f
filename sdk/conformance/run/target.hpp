#pragma once

#include <opdock/conformance.hpp>
#include <opdock/router.hpp>

#include "call.hpp"

namespace opdock::conformance {

/// What came of a call on the plugin.
struct Answer {
  bool served = true;  ///< by the plugin's own kernel
  std::vector<Tensor> results = {};
  std::optional<Error> error = {};
};

using Work = std::function<std::vector<Tensor>()>;

/// The plugin under test, and the reference beside it. Of the user's config, only the plugin paths
/// and the plugin's options count.
class Target {
 public:
  Target(const Config& config, const Options& options);

  const Backend& backend() const { return *alone_->backends().front(); }
  const Router& reference() const { return *reference_; }
  /// The config file that lists the plugin, or empty.
  const std::string& config_file() const { return config_file_; }

  /// Those that the plugin's kernel for `op` takes. Empty if it has none.
  DTypeSet dtypes(const Operator& op) const;

  /// `call` is of `op` or of one of its variants.
  Answer answer(const Operator& op, const Call& call) const;
  /// For `work` that calls `op` and other operators. It is served if none of them falls back.
  Answer answer_all(const Operator& op, const Work& work) const;

 private:
  const Router& router_for(const Operator& op) const;

  const Router* reference_;
  const Router* alone_;
  const Router* helped_;  ///< the reference makes the copies that the core needs around a kernel
  std::string config_file_;
};

}  // namespace opdock::conformance
