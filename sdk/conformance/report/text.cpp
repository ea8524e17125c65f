#include <opdock/describe.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/wording.hpp"

namespace opdock::conformance {
namespace {

constexpr size_t kFailuresInFull = 3;
constexpr size_t kFailuresByName = 5;

std::string describe_failures(const OperatorReport& op) {
  std::string text;
  const size_t named = std::min(op.failures.size(), kFailuresInFull + kFailuresByName);
  for (size_t i = 0; i < named; ++i) {
    text += fmt::format("FAILED {}\n", op.failures[i].case_id);
    if (i < kFailuresInFull) text += describe_failure(op.failures[i]) + "\n";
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
    if (tally.unsupported == tally.all()) untested = untested | dtype;
  }
  const Tally total = op.total();
  if (!failed.empty()) return "  fails in " + describe(failed);
  if (op.gradients.failed > 0) return "  fails only in gradients";
  if (total.expected > 0) return fmt::format("  {} expected to fail", total.expected);
  if (total.skipped > 0) return fmt::format("  {} skipped", total.skipped);
  return untested.empty() || total.passed() == 0 ? "" : "  lacks " + describe(untested);
}

/// "6/8" if six of eight cases passed.
std::string share_passed(const Tally& tally) {
  return tally.all() == 0 ? "-" : fmt::format("{}/{}", tally.passed(), tally.all());
}

std::string table(const Report& report) {
  std::vector<const OperatorReport*> shown = parts_of(report);
  const size_t missing = std::erase_if(
      shown, [](const OperatorReport* op) { return !op->has_kernel && op->total().tested() == 0; });
  size_t width = std::string_view("operator").size();
  for (const OperatorReport* op : shown) width = std::max(width, op->name.size());
  const auto row = [&](const auto& name, const auto&... cells) {
    return fmt::format("{:{}}  {:>6}  {:>10}  {:>11}  {:>6}  {:>9}", name, width, cells...);
  };
  std::string text;
  const char* heading = nullptr;
  for (const OperatorReport* op : shown) {
    const char* kind = op->checks.all() > 0 ? "suite" : "operator";
    if (heading == nullptr || std::string_view(heading) != kind) {
      text += text.empty() ? "" : "\n";
      text += row(kind, "native", "decomposed", "unsupported", "failed", "gradients") + "\n";
      heading = kind;
    }
    const Tally tally = op->total();
    text += row(op->name, tally.native, tally.decomposed, tally.unsupported, tally.failed,
                share_passed(op->gradients)) +
            remark(*op) + "\n";
  }
  if (missing > 0) {
    text += fmt::format("no kernel for {} operator{}, which --json lists\n", missing,
                        missing == 1 ? "" : "s");
  }
  for (const auto& [name, reason] : report.untestable) {
    text += fmt::format("{} was not tested: {}\n", name, reason);
  }
  return text.empty() ? text : text + "\n";
}

std::string describe_expectations(const Report& report) {
  std::string text;
  std::vector<std::string_view> unmatched;
  for (const Expectation& entry : report.expectations) {
    if (entry.failed + entry.passed + entry.skipped == 0) {
      unmatched.emplace_back(entry.pattern);
      continue;
    }
    text += fmt::format("expected: {} ({}): {}\n", entry.pattern, describe_matches(entry),
                        entry.reason);
  }
  if (!unmatched.empty()) {
    text +=
        fmt::format("expected to fail, but no case of this run: {}\n", fmt::join(unmatched, ", "));
  }
  return text.empty() ? text : text + "\n";
}

}  // namespace

std::string to_text(const Report& report) {
  std::string text;
  for (const OperatorReport* op : parts_of(report)) text += describe_failures(*op);
  text += table(report) + describe_expectations(report);
  if (report.plugin_is_oracle) text += fmt::format("{}\n", kOracleCaveat);
  if (const DeviceReport& device = report.device; !device.limits.empty()) {
    text += fmt::format("limits of {}: {}\n", device.name, fmt::join(device.limits, ", "));
  }
  text += fmt::format("{}: {}\n", describe_run(report), describe_counts(report.total()));
  if (report.gradients().all() > 0) {
    text += fmt::format("of these, gradients: {}\n", describe_counts(report.gradients()));
  }
  for (const std::string& problem : report.problems) text += problem + "\n";
  return text;
}

}  // namespace opdock::conformance
