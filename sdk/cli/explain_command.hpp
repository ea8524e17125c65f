#pragma once

#include <opdock/config.hpp>

namespace opdock::cli {

struct ExplainOptions {
  std::string subject;  ///< a pattern of operators, or a model's file
  std::string program;
  bool json = false;
};

/// `opdock explain`. Returns the exit status, and throws for bad usage or input.
int run_explain(const Config& config, const ExplainOptions& options);

}  // namespace opdock::cli
