#include <opdock/conformance.hpp>
#include <opdock/describe.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace opdock::conformance {
namespace {

constexpr size_t kFailuresInFull = 3;
constexpr size_t kFailuresByName = 5;

std::string describe_failures(const OperatorReport& op) {
  std::string text;
  const size_t named = std::min(op.failures.size(), kFailuresInFull + kFailuresByName);
  for (size_t i = 0; i < named; ++i) {
    const Failure& failure = op.failures[i];
    text += fmt::format("FAILED {}\n", failure.case_id);
    if (i >= kFailuresInFull) continue;
    text += fmt::format("  {}\n  {} with\n", failure.cause, failure.call);
    for (const std::string& argument : failure.arguments) text += fmt::format("    {}\n", argument);
    text += fmt::format("  repeat: {}\n\n", failure.command);
  }
  if (op.failures.size() > named) {
    text +=
        fmt::format("and {} more of {}; --json lists all\n", op.failures.size() - named, op.name);
  }
  return named > kFailuresInFull ? text + "\n" : text;
}

/// The dtypes that failed, or else those that the kernel was not tested in.
std::string remark(const OperatorReport& op) {
  DTypeSet failed;
  DTypeSet untested;
  for (const auto& [dtype, tally] : op.dtypes) {
    if (tally.failed > 0) failed = failed | dtype;
    if (tally.passed == 0) untested = untested | dtype;
  }
  if (!failed.empty()) return "  fails in " + describe(failed);
  return untested.empty() || op.total().passed == 0 ? "" : "  lacks " + describe(untested);
}

std::string table(const Report& report) {
  size_t width = std::string_view("operator").size();
  for (const OperatorReport& op : report.operators) {
    if (op.has_kernel) width = std::max(width, op.name.size());
  }
  const auto row = [&](std::string_view name, auto passed, auto unsupported, auto failed) {
    return fmt::format("{:{}}  {:>6}  {:>11}  {:>6}", name, width, passed, unsupported, failed);
  };
  std::string text;
  int missing = 0;
  for (const OperatorReport& op : report.operators) {
    if (!op.has_kernel) {
      ++missing;
      continue;
    }
    const Tally tally = op.total();
    text += row(op.name, tally.passed, tally.unsupported, tally.failed) + remark(op) + "\n";
  }
  if (!text.empty()) text = row("operator", "passed", "unsupported", "failed") + "\n" + text;
  if (missing == 0) return text;
  return text + fmt::format("no kernel for {} operator{}, which --json lists\n", missing,
                            missing == 1 ? "" : "s");
}

}  // namespace

std::string to_text(const Report& report) {
  std::string text;
  for (const OperatorReport& op : report.operators) text += describe_failures(op);
  if (!report.operators.empty()) text += table(report) + "\n";
  if (report.plugin_is_oracle) {
    text +=
        "The reference was compared with itself on contiguous copies, in float64 where it rounds.\n"
        "That checks its layouts, dtypes and writes, and not its formulas.\n";
  }
  const Tally total = report.total();
  text += fmt::format("{}, seed {}: {} passed, {} unsupported, {} failed\n", report.plugin,
                      report.seed, total.passed, total.unsupported, total.failed);
  if (total.passed + total.failed == 0) {
    text += "No kernel of the plugin was tested, so the run fails.\n";
  }
  return text;
}

}  // namespace opdock::conformance
