#include "bench_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "json_output.hpp"
#include "terminal.hpp"

namespace opdock::cli {
namespace {

using diagnostics::BenchReport;
using diagnostics::BenchRow;
using diagnostics::Timing;

std::string cell(const Timing& timing) {
  if (!timing.seconds) return fmt::format("{} ", name(timing.way));
  return fmt::format("{:.2f} us{}", *timing.seconds * 1e6,
                     timing.way == Timing::Way::kDecomposed ? '*' : ' ');
}

void print_text(const BenchReport& report) {
  size_t width = 0;
  for (const BenchRow& row : report.rows) width = std::max(width, row.op->name().size());
  const auto line = [&](std::string_view op, std::string_view plugin, std::string_view against,
                        std::string_view speedup, std::string_view call) {
    fmt::println("{:<{}}  {:>14}  {:>14}  {:>8}  {}", printable(op), width, printable(plugin),
                 printable(against), speedup, call);
  };
  if (!report.rows.empty()) {
    line("operator", report.plugin + " ", report.against + " ", "speedup", "call");
  }
  bool decomposed = false;
  for (const BenchRow& row : report.rows) {
    line(row.op->name(), cell(row.plugin), cell(row.against),
         row.speedup() ? fmt::format("{:.3g}", *row.speedup()) : "-",
         fmt::format("{} {}", name(row.dtype), row.shapes));
    for (const Timing* timing : {&row.plugin, &row.against}) {
      decomposed = decomposed || timing->way == Timing::Way::kDecomposed;
      if (timing->way == Timing::Way::kFailed)
        fmt::println("  FAILED {}", printable(timing->error));
    }
  }
  if (decomposed) fmt::println("* decomposed into the same plugin's other kernels");
  if (!report.unsupported.empty()) {
    fmt::println("{} not timed, since {} would fall back; --json lists which",
                 counted(std::ssize(report.unsupported), "operator"), printable(report.plugin));
  }
  if (const std::optional<double> speedup = report.speedup()) {
    fmt::println("{} has {:.3g} times the speed of {}, as a geometric mean",
                 printable(report.plugin), *speedup, printable(report.against));
  }
}

JsonOutput to_json(const Timing& timing) {
  JsonOutput item = {{"way", name(timing.way)}};
  if (timing.seconds) item["us"] = *timing.seconds * 1e6;
  if (!timing.error.empty()) item["error"] = timing.error;
  return item;
}

JsonOutput to_json(const BenchReport& report) {
  JsonOutput result = {{"plugin", report.plugin},
                       {"against", report.against},
                       {"calls", JsonOutput::array()},
                       {"unsupported", names_of(report.unsupported)}};
  for (const BenchRow& row : report.rows) {
    JsonOutput item = {{"op", row.op->name()},
                       {"dtype", name(row.dtype)},
                       {"shapes", row.shapes},
                       {"plugin", to_json(row.plugin)},
                       {"against", to_json(row.against)}};
    if (row.speedup()) item["speedup"] = *row.speedup();
    result["calls"].push_back(item);
  }
  if (report.speedup()) result["speedup"] = *report.speedup();
  return result;
}

}  // namespace

int run_bench(const Config& config, const diagnostics::BenchOptions& options, bool json) {
  const BenchReport report = diagnostics::bench(config, options);
  if (json) {
    print_json(to_json(report));
  } else {
    print_text(report);
  }
  if (report.rows.empty())
    tell("nothing was timed; `opdock ops` shows which backends have kernels");
  return report.ok() ? kDone : kCheckFailed;
}

}  // namespace opdock::cli
