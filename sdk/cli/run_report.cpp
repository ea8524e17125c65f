#include "run_report.hpp"

#include <opdock/describe.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "device_output.hpp"
#include "terminal.hpp"

namespace opdock::cli {
namespace {

/// The first run prepares kernels and reads the weights, so it is left out.
double median_of_later(const std::vector<double>& times) {
  std::vector<double> later(times.begin() + 1, times.end());
  std::ranges::sort(later);
  return (later[(later.size() - 1) / 2] + later[later.size() / 2]) / 2;
}

void line(std::string_view label, std::string_view text) {
  fmt::println("{:<10} {}", label, printable(text));
}

std::string verdict(const Agreement& agreement) {
  if (!agreement.comparable) return "DIFFERS: " + agreement.difference;
  return fmt::format("{}: largest error {:.3g}, allowed {:.3g}{}{}",
                     agreement.agrees ? "matches" : "DIFFERS", agreement.error, agreement.allowed,
                     agreement.agrees ? "" : "; ", agreement.difference);
}

}  // namespace

bool RunReport::agrees() const {
  return std::ranges::all_of(
      outputs, [](const Output& output) { return !output.agreement || output.agreement->agrees; });
}

void RunReport::print_text() const {
  line("backends", fmt::to_string(fmt::join(backends, ", ")));
  if (!device.is_host()) line("device", device_text(device));
  for (const Output& output : outputs) {
    std::ostringstream elements;
    elements << output.tensor;
    line("output", fmt::format("{} = {}", output.name, elements.str()));
  }
  std::string time = fmt::format("load {:.3f} ms, first run {:.3f} ms", load_ms, run_ms.front());
  if (run_ms.size() > 1) {
    time +=
        fmt::format(", median of {} more {:.3f} ms", run_ms.size() - 1, median_of_later(run_ms));
  }
  line("time", crosscheck ? time + ", with the crosscheck" : time);
  if (fallbacks.empty()) line("fallbacks", "none");
  for (const Fallback& fallback : fallbacks) {
    line("fallback", fmt::format("{} to {}, {}", fallback.op->name(), fallback.served_by->name,
                                 counted(static_cast<int64_t>(fallback.calls), "call")));
  }
  for (const Output& output : outputs) {
    if (output.agreement) line("expect", output.name + " " + verdict(*output.agreement));
  }
  if (crosscheck) print_crosscheck(false);
}

void RunReport::print_crosscheck(bool json) const {
  if (json) {
    cli::print_json({{"crosscheck", crosscheck->json()}});
  } else {
    fmt::println("crosscheck {}", printable_lines(crosscheck->text(), 2));
  }
}

void RunReport::print_json() const {
  JsonOutput report = {{"backends", backends}, {"outputs", JsonOutput::array()}};
  report["device"] = device_json(device);
  if (seed) report["seed"] = *seed;
  for (const auto& [output_name, tensor, agreement] : outputs) {
    JsonOutput item = {{"name", output_name},
                       {"dtype", name(tensor.dtype())},
                       {"shape", std::vector(tensor.sizes().begin(), tensor.sizes().end())}};
    if (agreement) {
      item["matches"] = agreement->agrees;
      if (agreement->comparable) {
        item.update({{"error", agreement->error}, {"allowed", agreement->allowed}});
      }
      if (!agreement->agrees) item["difference"] = agreement->difference;
      report["matches"] = agrees();
    }
    report["outputs"].push_back(item);
  }
  report.update({{"runs", run_ms.size()}, {"load_ms", load_ms}, {"first_ms", run_ms.front()}});
  if (run_ms.size() > 1) report["median_ms"] = median_of_later(run_ms);
  report["fallbacks"] = JsonOutput::array();
  for (const auto& [op, backend, calls] : fallbacks) {
    report["fallbacks"].push_back(
        {{"op", op->name()}, {"backend", backend->name}, {"calls", calls}});
  }
  if (crosscheck) report["crosscheck"] = crosscheck->json();
  cli::print_json(report);
}

}  // namespace opdock::cli
