#pragma once

#include <opdock/diagnostics/crosscheck.hpp>

#include "json_output.hpp"
#include "run_command.hpp"

namespace opdock::cli {

/// What `run --crosscheck` found.
struct CrosscheckReport {
  const RunOptions& options;
  const ir::Graph& graph;
  diagnostics::CrosscheckResult result = {};
  int runs = 0;  ///< up to the one that disagreed

  /// With no line break at the end.
  std::string text() const;
  JsonOutput json() const;
};

}  // namespace opdock::cli
