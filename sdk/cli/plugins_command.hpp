#pragma once

#include <opdock/config.hpp>

namespace opdock::cli {

/// `opdock plugins`. After the list, it throws if the config's backends cannot be used.
int run_plugins(const Config& config, bool json);

}  // namespace opdock::cli
