#pragma once

#include <opdock/config.hpp>

namespace opdock::cli {

struct DepsOptions {
  std::vector<std::string> models;
  std::vector<std::string> ops;  ///< globs of further operators that the program calls
  std::string program;
  bool derivatives = false;
};

/// `opdock deps`
int run_deps(const Config& config, const DepsOptions& options, bool json);

}  // namespace opdock::cli
