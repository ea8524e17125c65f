// The cases that are about the plugin as a whole, and not about an operator.
#pragma once

#include "run/outcome.hpp"
#include "run/target.hpp"

namespace opdock::conformance {

struct SuiteCase {
  std::string id;  ///< "memory/zero-bytes": the suite and the case
  /// Gives kNoCase if the case does not apply to the plugin. An Error that it throws is a failure.
  std::function<Outcome(const Target& target, uint64_t seed)> run;
};

std::vector<SuiteCase> suite_cases();

}  // namespace opdock::conformance
