#pragma once

#include <opdock/config.hpp>

namespace opdock::cli {

/// `opdock ops`. An empty pattern matches every operator.
int run_ops(const Config& config, std::string_view pattern, bool json);

}  // namespace opdock::cli
