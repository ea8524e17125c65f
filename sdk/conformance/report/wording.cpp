#include "report/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

namespace opdock::conformance {

std::string describe_counts(const Tally& tally) {
  std::string text = fmt::format("{} native, {} decomposed, {} unsupported, {} failed",
                                 tally.native, tally.decomposed, tally.unsupported, tally.failed);
  if (tally.expected > 0) text += fmt::format(", {} expected to fail", tally.expected);
  if (tally.skipped > 0) text += fmt::format(", {} skipped", tally.skipped);
  return text;
}

std::string describe_run(const Report& report) {
  std::string text = report.plugin;
  if (report.device.name != DeviceReport().name) text += " on " + report.device.name;
  text += fmt::format(", seed {}", report.seed);
  if (report.shard.count > 1) {
    text += fmt::format(", shard {}/{}", report.shard.number, report.shard.count);
  }
  return report.thorough ? text + ", thorough" : text;
}

std::string describe_failure(const Failure& failure) {
  std::string text = fmt::format("  {}\n", failure.cause);
  if (!failure.call.empty()) text += fmt::format("  {} with\n", failure.call);
  for (const std::string& argument : failure.arguments) text += fmt::format("    {}\n", argument);
  if (!failure.output.empty()) text += "  its last output was\n";
  for (const auto line : std::views::split(failure.output, '\n')) {
    text += fmt::format("    {}\n", std::string_view(line.begin(), line.end()));
  }
  if (!failure.note.empty()) text += fmt::format("  {}\n", failure.note);
  text += fmt::format("  repeat: {}\n", failure.command);
  if (failure.unshrunk_command.empty()) return text;
  return text + fmt::format("  unshrunk: {}\n", failure.unshrunk_command);
}

std::string describe_matches(const Expectation& entry) {
  std::vector<std::string> parts;
  if (entry.failed > 0) parts.push_back(fmt::format("{} failed", entry.failed));
  if (entry.passed > 0) parts.push_back(fmt::format("{} passed", entry.passed));
  if (entry.skipped > 0) parts.push_back(fmt::format("{} skipped", entry.skipped));
  return parts.empty() ? "no tested case" : fmt::to_string(fmt::join(parts, ", "));
}

std::vector<const OperatorReport*> parts_of(const Report& report) {
  std::vector<const OperatorReport*> parts;
  parts.reserve(report.operators.size() + report.suites.size());
  for (const OperatorReport& op : report.operators) parts.push_back(&op);
  for (const OperatorReport& suite : report.suites) parts.push_back(&suite);
  return parts;
}

}  // namespace opdock::conformance
