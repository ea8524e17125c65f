#pragma once

#include <opdock/agreement.hpp>
#include <opdock/config.hpp>

namespace opdock::cli {

/// An empty path stands for none.
struct RunOptions {
  std::string model;
  std::string program;
  std::string inputs;
  std::string output;
  std::string expect;
  double tolerance = kDefaultTolerance;
  int repeat = 1;
  uint64_t seed = 0;
  bool json = false;
};

/// `opdock run`. Returns the exit status, and throws for bad usage or input.
int run_model(const Config& config, const RunOptions& options);

}  // namespace opdock::cli
