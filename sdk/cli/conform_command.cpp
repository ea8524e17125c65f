#include "conform_command.hpp"

#include <opdock/conformance.hpp>

#include <fmt/format.h>

#include "terminal.hpp"

namespace opdock::cli {

int run_conform(const Config& config, const ConformOptions& options) {
  const conformance::Report report =
      conformance::run(config, {.plugin = options.plugin,
                                .ops = options.ops,
                                .seed = options.seed,
                                .case_id = options.case_id,
                                .shard = conformance::Shard::parse(options.shard)});
  fmt::print("{}", options.json ? to_json(report) : printable_lines(to_text(report)));
  return report.ok() ? kDone : kCheckFailed;
}

}  // namespace opdock::cli
