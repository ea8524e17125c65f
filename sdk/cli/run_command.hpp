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
  std::string node;  ///< the only one to crosscheck
  // The shared flags as they were given.
  std::string config;
  std::string backends;
  std::string fallback;
  std::optional<double> tolerance;
  int repeat = 1;
  uint64_t seed = 0;
  bool crosscheck = false;
  bool json = false;
};

/// `opdock run`. Returns the exit status, and throws for bad usage or input.
int run_model(const Config& config, const RunOptions& options);

}  // namespace opdock::cli
