#pragma once

#include <opdock/config.hpp>

#include <optional>

namespace opdock::cli {

/// An empty path stands for none.
struct RunOptions {
  std::string model;
  std::string program;
  std::string inputs;
  std::string output;
  std::string expect;
  std::string profile;
  std::string config;
  std::optional<double> tolerance;
  int repeat = 1;
  uint64_t seed = 0;
  bool json = false;
};

/// `opdock run`. Returns the exit status, and throws for bad usage or input.
int run_model(const Config& config, const RunOptions& options);

}  // namespace opdock::cli
