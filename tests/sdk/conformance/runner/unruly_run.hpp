#pragma once

#include <gmock/gmock.h>
#include <opdock/conformance.hpp>

namespace opdock::conformance {

inline constexpr const char* kLongCase = "aten::relu/float32/1/length1025-A";

/// A run on unruly_plugin.cpp in workers, by default of relu.
inline Report run_unruly(const std::string& habit, Options options = {},
                         const Observer& observer = {}) {
  options.plugin = UNRULY_PLUGIN;
  options.worker = {OPDOCK_PROGRAM, "--conform-worker"};
  if (options.ops.empty() && options.case_id.empty()) options.ops = {"relu"};
  return run({.backends = {{.plugin = UNRULY_PLUGIN, .options = {{"habit", habit}}}}}, options,
             observer);
}

/// Throws unless the run has just one.
inline Failure only_failure(const Report& report) {
  if (report.total().failed != 1) throw std::runtime_error(to_text(report));
  for (const OperatorReport& op : report.operators) {
    if (!op.failures.empty()) return op.failures[0];
  }
  return report.suites.back().failures.at(0);
}

}  // namespace opdock::conformance
