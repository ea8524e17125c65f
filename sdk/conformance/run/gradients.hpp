// One call and its backward, on the reference and on the plugin.
#pragma once

#include "run/check.hpp"

namespace opdock::conformance {

/// Compares the gradients of the first result for each floating input that the call only reads.
Outcome check_gradients(const Target& target, const Case& of, Inputs& inputs, Random& random);

}  // namespace opdock::conformance
