#pragma once

#include "run/check.hpp"

namespace opdock::conformance {

/// Draws and checks the calls of one case. They depend on its id and the seed alone.
Outcome run_case(const Target& target, const Case& of, uint64_t seed);

}  // namespace opdock::conformance
