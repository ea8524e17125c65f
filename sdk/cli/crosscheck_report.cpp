#include "crosscheck_report.hpp"

#include <opdock/conformance.hpp>
#include <opdock/diagnostics/crash_report.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "terminal.hpp"

namespace opdock::cli {
namespace {

using conformance::shell_word;
using diagnostics::Disagreement;

std::string flag(std::string_view name, const std::string& value) {
  return value.empty() ? "" : fmt::format(" {} {}", name, shell_word(value));
}

std::string repeat_command(const CrosscheckReport& report, std::string_view node) {
  const RunOptions& options = report.options;
  return "opdock run " + shell_word(options.model) + flag("--program", options.program) +
         flag("--config", options.config) + flag("--backend", options.backends) +
         flag("--fallback", options.fallback) +
         (options.inputs.empty() ? flag("--seed", std::to_string(options.seed))
                                 : flag("--inputs", options.inputs)) +
         flag("--repeat", report.runs > 1 ? std::to_string(report.runs) : "") + " --crosscheck" +
         flag("--node", std::string(node));
}

std::string conform_command(const RunOptions& options, const Disagreement& found) {
  return "opdock conform " + shell_word(found.backend->library.string()) +
         flag("--config", options.config) + flag("--op", std::string(found.op->name()));
}

}  // namespace

std::string CrosscheckReport::text() const {
  if (!result.first) {
    if (result.checked == 0) return "nothing to check: no kernel ran but the reference's own";
    return fmt::format("agrees: {} checked against the reference, and {} on the reference itself",
                       counted(result.checked, "call"), result.on_reference);
  }
  const Disagreement& found = *result.first;
  std::string text = fmt::format("DIFFERS: {} on {}", found.op->name(), found.backend->name);
  const auto add = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) text += fmt::format("\n{:<9} {}", label, printable(value));
  };
  const std::string_view node = diagnostics::node_name(graph, *found.node);
  add("module", found.node->module_path.empty() ? "the model itself" : found.node->module_path);
  add("node", fmt::format("{}, a call of {}", node, found.node->op->name()));
  add("within", fmt::to_string(fmt::join(names_of(found.within), ", then ")));
  add("cause", found.cause);
  for (const std::string& argument : found.arguments) add("argument", argument);
  add("also ran", fmt::to_string(fmt::join(names_of(found.helpers), ", ")));
  add("repeat", repeat_command(*this, node));
  add("narrow", conform_command(options, found));
  return text;
}

JsonOutput CrosscheckReport::json() const {
  JsonOutput report = {{"agrees", !result.first},
                       {"checked", result.checked},
                       {"on_reference", result.on_reference}};
  if (!result.first) return report;
  const Disagreement& found = *result.first;
  const std::string_view node = diagnostics::node_name(graph, *found.node);
  report["first"] = {{"op", found.op->name()},
                     {"backend", found.backend->name},
                     {"module", found.node->module_path},
                     {"node", node},
                     {"node_op", found.node->op->name()},
                     {"within", names_of(found.within)},
                     {"cause", found.cause},
                     {"arguments", found.arguments},
                     {"also_ran", names_of(found.helpers)},
                     {"command", repeat_command(*this, node)},
                     {"conform_command", conform_command(options, found)}};
  return report;
}

}  // namespace opdock::cli
