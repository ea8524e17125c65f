#include "deps_command.hpp"

#include <opdock/dependencies.hpp>
#include <opdock/fail.hpp>
#include <opdock/router.hpp>

#include <fmt/format.h>

#include "json_output.hpp"
#include "terminal.hpp"

namespace opdock::cli {

int run_deps(const Config& config, const DepsOptions& options, bool json) {
  if (options.models.empty() && options.ops.empty()) fail("give a model, or --op");
  // A plugin may define operators that the models call.
  configure(config);
  std::vector<const Operator*> roots;
  const auto add = [&](const std::vector<const Operator*>& more) {
    roots.insert(roots.end(), more.begin(), more.end());
  };
  for (const std::string& file : options.models) {
    add(operators_of(Model::load(file, options.program)));
  }
  for (const std::string& pattern : options.ops) add(require_operators(pattern));
  std::erase_if(roots, [](const Operator* op) { return !op->is_generated(); });

  JsonOutput names = JsonOutput::array();
  for (const Operator* op : reachable_operators(roots, options.derivatives)) {
    if (json) {
      names.push_back(op->name());
    } else {
      fmt::println("{}", op->name());
    }
  }
  if (json) print_json(names);
  return kDone;
}

}  // namespace opdock::cli
