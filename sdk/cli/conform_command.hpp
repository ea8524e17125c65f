#pragma once

#include <opdock/conformance.hpp>

#include <optional>

namespace opdock::cli {

/// As the only argument, it makes the program a worker of `opdock conform`.
inline constexpr std::string_view kWorkerFlag = "--conform-worker";

struct ConformOptions {
  conformance::Options run;
  std::string shard;
  std::optional<int> jobs;
  bool no_shrink = false;
  std::string junit;
  std::string html;
  bool json = false;
};

/// `opdock conform`. Returns the exit status, and throws for bad usage or input.
int run_conform(const Config& config, const ConformOptions& options);

}  // namespace opdock::cli
