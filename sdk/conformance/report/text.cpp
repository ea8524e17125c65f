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
    if (tally.passed() == 0) untested = untested | dtype;
  }
  if (!failed.empty()) return "  fails in " + describe(failed);
  if (op.gradients.failed > 0) return "  fails only in gradients";
  return untested.empty() || op.total().passed() == 0 ? "" : "  lacks " + describe(untested);
}

int64_t count_of(const Tally& tally) { return tally.passed() + tally.unsupported + tally.failed; }

std::string describe_counts(const Tally& tally) {
  return fmt::format("{} passed, {} unsupported, {} failed", tally.passed(), tally.unsupported,
                     tally.failed);
}

/// "6/8" if six of eight cases passed.
std::string share_passed(const Tally& tally) {
  return count_of(tally) == 0 ? "-" : fmt::format("{}/{}", tally.passed(), count_of(tally));
}

std::string table(const Report& report) {
  size_t width = std::string_view("operator").size();
  for (const OperatorReport& op : report.operators) {
    if (op.has_kernel) width = std::max(width, op.name.size());
  }
  const auto row = [&](std::string_view name, auto passed, auto unsupported, auto failed,
                       std::string_view gradients) {
    return fmt::format("{:{}}  {:>6}  {:>11}  {:>6}  {:>9}", name, width, passed, unsupported,
                       failed, gradients);
  };
  std::string text;
  int missing = 0;
  for (const OperatorReport& op : report.operators) {
    if (!op.has_kernel) {
      ++missing;
      continue;
    }
    const Tally tally = op.total();
    text +=
        row(op.name, tally.passed(), tally.unsupported, tally.failed, share_passed(op.gradients)) +
        remark(op) + "\n";
  }
  if (!text.empty())
    text = row("operator", "passed", "unsupported", "failed", "gradients") + "\n" + text;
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
  text += fmt::format("{}, seed {}: {}\n", report.plugin, report.seed, describe_counts(total));
  if (count_of(report.gradients()) > 0) {
    text += fmt::format("of these, gradients: {}\n", describe_counts(report.gradients()));
  }
  if (total.passed() + total.failed == 0) {
    text += "No kernel of the plugin was tested, so the run fails.\n";
  }
  return text;
}

}  // namespace opdock::conformance
