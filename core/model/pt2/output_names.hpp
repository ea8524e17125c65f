#pragma once

#include "json.hpp"

namespace opdock::pt2 {

/// A different name for each of a module's `count` outputs. Fields and dict keys give theirs,
/// joined with dots where they nest. Other outputs are "output" if alone, and otherwise "output_N".
std::vector<std::string> output_names(const Json& module, size_t count);

}  // namespace opdock::pt2
