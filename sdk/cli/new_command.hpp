#pragma once

#include <opdock/project.hpp>

namespace opdock::cli {

/// `opdock new`. Returns the exit status, and throws for bad usage or input.
int run_new(const ProjectOptions& options, bool json);

}  // namespace opdock::cli
