// One call, on the reference and on the plugin.
#pragma once

#include "run/inputs.hpp"
#include "run/outcome.hpp"
#include "run/target.hpp"

namespace opdock::conformance {

Outcome failed(const Call& call, std::string cause, std::vector<std::string> arguments);

/// Whether the operator has the variant that the case's probe calls.
bool has_destination(const Case& of);

/// The plugin answers `times` times.
Outcome check_call(const Target& target, const Case& of, Inputs& inputs, Random& random, int times);

}  // namespace opdock::conformance
