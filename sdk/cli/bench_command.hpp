#pragma once

#include <opdock/diagnostics/bench.hpp>

namespace opdock::cli {

/// `opdock bench`. Returns the exit status, and throws for bad usage or input.
int run_bench(const Config& config, const diagnostics::BenchOptions& options, bool json);

}  // namespace opdock::cli
