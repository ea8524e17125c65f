#pragma once

#include <opdock/conformance.hpp>

namespace opdock::conformance {

/// The shell command that chooses the cases of these options, and runs them in the same way.
std::string command_for(const Options& options);

/// The options that run this one case of a run.
Options only_case(Options options, const std::string& id);

}  // namespace opdock::conformance
