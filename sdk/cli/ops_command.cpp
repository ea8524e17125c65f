#include "ops_command.hpp"

#include <opdock/router.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "json_output.hpp"
#include "terminal.hpp"

namespace opdock::cli {
namespace {

std::vector<std::string> backends_with_kernel(const Router& router, const Operator& op) {
  const Operator& served = op.schema().variant_of != nullptr ? *op.schema().variant_of : op;
  std::vector<std::string> names;
  for (const Backend* backend : router.backends()) {
    if (backend->kernel(served) != nullptr) names.push_back(backend->name);
  }
  return names;
}

}  // namespace

int run_ops(const Config& config, std::string_view pattern, bool json) {
  const Router& router = Router::get(config);
  JsonOutput list = JsonOutput::array();
  for (const Operator* op : pattern.empty() ? all_operators() : require_operators(pattern)) {
    const Schema& schema = op->schema();
    const std::vector<std::string> backends = backends_with_kernel(router, *op);
    if (json) {
      list.push_back({{"name", schema.name},
                      {"kind", name(schema.kind)},
                      {"signature", schema.signature},
                      {"backends", backends}});
    } else {
      fmt::println("{:<9}  {:<16}  {}", name(schema.kind),
                   backends.empty() ? "-" : printable(fmt::to_string(fmt::join(backends, ","))),
                   schema.signature);
    }
  }
  if (json) print_json(list);
  return kDone;
}

}  // namespace opdock::cli
