#pragma once

#include <opdock/config.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace opdock::cli {

struct ConformOptions {
  std::string plugin;
  std::vector<std::string> ops;
  uint64_t seed = 0;
  std::string case_id;
  std::string shard;
  bool json = false;
};

/// `opdock conform`. Returns the exit status, and throws for bad usage or input.
int run_conform(const Config& config, const ConformOptions& options);

}  // namespace opdock::cli
