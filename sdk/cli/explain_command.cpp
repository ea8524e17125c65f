#include "explain_command.hpp"

#include <opdock/describe.hpp>
#include <opdock/device.hpp>
#include <opdock/diagnostics/explain.hpp>
#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "json_output.hpp"
#include "terminal.hpp"

namespace opdock::cli {
namespace {

using diagnostics::Explanation;
using diagnostics::Service;
using diagnostics::Suggestion;

constexpr size_t kMostSuggestions = 12;
constexpr size_t kMostNames = 4;

std::vector<std::string_view> dtype_names(DTypeSet dtypes) {
  std::vector<std::string_view> names;
  for (const DType dtype : kDTypes) {
    if (dtypes.contains(dtype)) names.push_back(name(dtype));
  }
  return names;
}

std::string percent(double share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : fmt::format("{:.1f}%", 100 * share);
}

std::string some_names(const std::vector<const Operator*>& ops) {
  std::vector<std::string_view> names = names_of(ops);
  if (names.size() <= kMostNames + 1) return fmt::to_string(fmt::join(names, ", "));
  names.resize(kMostNames);
  return fmt::format("{} and {} more", fmt::join(names, ", "), ops.size() - kMostNames);
}

void print_service(const Service& service, bool of_model) {
  const Decision& decision = service.decision;
  std::string head = fmt::format("{}: {}", service.op->name(), diagnostics::name(decision.way));
  if (decision.backend != nullptr) {
    head += (decision.way == Decision::Way::kFallback ? " to " : " on ") + decision.backend->name;
  }
  if (!service.op->schema().dtypes.empty()) head += ", in " + describe(service.dtypes);
  if (of_model) {
    head +=
        fmt::format("; {}, {} of the work", counted(service.calls, "call"), percent(service.share));
  }
  fmt::println("{}", printable(head));
  fmt::println("  why      {}", printable(service.why));
  if (!decision.missing.empty()) {
    fmt::println("  missing  {}",
                 printable(fmt::to_string(fmt::join(names_of(decision.missing), ", "))));
  }
}

void print_suggestions(const Explanation& explanation, bool of_model) {
  const std::vector<Suggestion>& all = explanation.suggestions;
  if (all.empty()) return;
  fmt::println("\nKernels worth writing next for {}:", printable(explanation.backend->name));
  const char* whole = of_model ? "the work" : "these operators";
  for (size_t i = 0; i < std::min(all.size(), kMostSuggestions); ++i) {
    const Suggestion& each = all[i];
    std::vector<std::string> gains;
    if (each.fallback_share > 0) {
      gains.push_back(
          fmt::format("ends fallbacks for {} of {}", percent(each.fallback_share), whole));
    }
    if (each.decomposed_share > 0) {
      gains.push_back(fmt::format("replaces a decomposition for {} of {}",
                                  percent(each.decomposed_share), whole));
    }
    if (!each.needed_by.empty()) gains.push_back("needed by " + some_names(each.needed_by));
    fmt::println("{:>4}. {}", i + 1,
                 printable(fmt::format("{} in {}: {}", each.op->name(), describe(each.dtypes),
                                       fmt::join(gains, "; "))));
  }
  if (all.size() > kMostSuggestions) {
    fmt::println("      and {} more, which --json lists", all.size() - kMostSuggestions);
  }
}

void print_text(const Explanation& explanation, const std::vector<std::string>& backends,
                bool of_model) {
  fmt::println("{}\n",
               printable(fmt::format("Backends {}, with tensors on {}", fmt::join(backends, ", "),
                                     describe(explanation.device))));
  std::vector<const Operator*> views;
  for (const Service& service : explanation.services) {
    if (!of_model || service.decision.way != Decision::Way::kView) {
      print_service(service, of_model);
    } else {
      views.push_back(service.op);
    }
  }
  if (!views.empty())
    fmt::println("views, which need no kernel: {}", fmt::join(names_of(views), ", "));
  print_suggestions(explanation, of_model);
}

JsonOutput to_json(const Service& service, bool of_model) {
  const Decision& decision = service.decision;
  JsonOutput item = {{"op", service.op->name()},
                     {"kind", name(service.op->schema().kind)},
                     {"dtypes", dtype_names(service.dtypes)},
                     {"way", diagnostics::name(decision.way)},
                     {"backend", nullptr},
                     {"pinned", decision.pinned},
                     {"why", service.why},
                     {"missing", names_of(decision.missing)}};
  if (decision.backend != nullptr) item["backend"] = decision.backend->name;
  if (of_model) item.update({{"calls", service.calls}, {"share", service.share}});
  return item;
}

JsonOutput to_json(const Suggestion& suggestion) {
  return {{"op", suggestion.op->name()},
          {"dtypes", dtype_names(suggestion.dtypes)},
          {"fallback_share", suggestion.fallback_share},
          {"decomposed_share", suggestion.decomposed_share},
          {"needed_by", names_of(suggestion.needed_by)}};
}

Explanation explain_model(const Router& router, const ExplainOptions& options) {
  const UseBackends chosen(router);
  const UseDevice host(kHost);
  return diagnostics::explain(router, Model::load(options.subject, options.program));
}

}  // namespace

int run_explain(const Config& config, const ExplainOptions& options) {
  const Router& router = Router::get(config);
  const bool of_model = lower_case(options.subject).ends_with(".pt2") ||
                        options.subject.find('/') != std::string::npos;
  if (!of_model && !options.program.empty()) fail("--program is for a model; give a .pt2 file");
  const Explanation explanation =
      of_model ? explain_model(router, options)
               : diagnostics::explain(router, require_operators(options.subject));
  std::vector<std::string> backends;
  for (const Backend* backend : router.backends()) backends.push_back(backend->name);
  if (!options.json) {
    print_text(explanation, backends, of_model);
    return kDone;
  }
  JsonOutput report = {{"backends", backends},
                       {"device", describe(explanation.device)},
                       {"operators", JsonOutput::array()},
                       {"next", JsonOutput::array()}};
  for (const Service& each : explanation.services) {
    report["operators"].push_back(to_json(each, of_model));
  }
  for (const Suggestion& each : explanation.suggestions) report["next"].push_back(to_json(each));
  print_json(report);
  return kDone;
}

}  // namespace opdock::cli
