#include <opdock/describe.hpp>
#include <opdock/diagnostics/explain.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "workload.hpp"

namespace opdock::diagnostics {
namespace {

using Way = Decision::Way;

std::string why(const Router& router, const Operator& op, Device device, const Decision& decision) {
  if (decision.way == Way::kView) return "it changes only sizes and strides, in the core";
  const Backend& preferred = router.preferred(op, device);
  const std::string pin = decision.pinned
                              ? fmt::format("the config pins it to {}, which ", preferred.name)
                              : preferred.name + " ";
  if (decision.way == Way::kKernel) return pin + "has a kernel";

  const Kernel* kernel = preferred.kernel(op);
  std::string text = pin + "has no kernel for it";
  if (kernel != nullptr) text = pin + "has a kernel only for " + describe(kernel->dtypes);
  if (op.schema().dtypes.empty()) text = "it is a composite, for which there are no kernels";
  if (decision.way == Way::kDecomposition) {
    std::vector<std::string_view> pieces;
    for (const Operator* piece : op.schema().uses) {
      if (piece->schema().kind != OpKind::kView) pieces.push_back(piece->name());
    }
    return pieces.empty() ? text
                          : fmt::format("{}; it decomposes into {}", text, fmt::join(pieces, ", "));
  }
  if (op.schema().kind == OpKind::kPrimitive) text += ", and a primitive has no decomposition";
  if (op.schema().host_only) text += ", and a host op has no decomposition";
  return decision.way == Way::kNone ? text + "; no other backend has one" : text;
}

void suggest_for(const Service& service, DType dtype, double share,
                 std::vector<Suggestion>& suggestions) {
  const auto entry = [&](const Operator* op) -> Suggestion& {
    auto found = std::ranges::find(suggestions, op, &Suggestion::op);
    Suggestion& suggestion = found != suggestions.end() ? *found : suggestions.emplace_back(op);
    suggestion.dtypes = suggestion.dtypes | (op->schema().dtypes & dtype);
    return suggestion;
  };
  const Decision& decision = service.decision;
  if (decision.pinned || decision.way == Way::kView || decision.way == Way::kKernel) return;
  if (!service.op->schema().dtypes.empty()) {
    Suggestion& own = entry(service.op);
    (decision.way == Way::kDecomposition ? own.decomposed_share : own.fallback_share) += share;
  }
  for (const Operator* primitive : decision.missing) {
    Suggestion& needed = entry(primitive);
    needed.fallback_share += share / static_cast<double>(decision.missing.size());
    if (std::ranges::count(needed.needed_by, service.op) == 0) {
      needed.needed_by.push_back(service.op);
    }
  }
}

bool same_way(const Service& a, const Service& b) {
  return a.op == b.op && a.decision.way == b.decision.way &&
         a.decision.backend == b.decision.backend && a.decision.missing == b.decision.missing;
}

Explanation explain_demands(const Router& router, const std::vector<Demand>& demands) {
  const Backend* first = router.backends().front();
  Explanation result{first, first->device};
  double total = 0;
  for (const Demand& demand : demands) total += demand.work;
  for (const auto& [op, dtype, calls, work] : demands) {
    Decision decision = router.decide(*op, dtype, result.device);
    std::erase(decision.missing, op);
    const Service service{op,       dtype,
                          decision, why(router, *op, result.device, decision),
                          calls,    total > 0 ? work / total : 0};
    if (work > 0) suggest_for(service, dtype, service.share, result.suggestions);
    const auto same = std::ranges::find_if(
        result.services, [&](const Service& other) { return same_way(other, service); });
    if (same == result.services.end()) {
      result.services.push_back(service);
      continue;
    }
    same->dtypes = same->dtypes | dtype;
    same->calls += calls;
    same->share += service.share;
  }
  // On a device each fallback waits and copies, however little work it has. In host memory it costs
  // nothing more. Of two with the same gain, a primitive serves other operators too.
  const bool on_host = result.device.is_host();
  std::ranges::stable_sort(result.suggestions, std::greater(), [&](const Suggestion& suggestion) {
    return std::tuple(suggestion.fallback_share + (on_host ? suggestion.decomposed_share : 0),
                      suggestion.decomposed_share,
                      suggestion.op->schema().kind == OpKind::kPrimitive);
  });
  return result;
}

}  // namespace

Explanation explain(const Router& router, std::span<const Operator* const> ops) {
  std::vector<Demand> demands;
  for (const Operator* named : ops) {
    const Operator& op = plain_operator(*named);
    if (std::ranges::count(demands, &op, &Demand::op) > 0) continue;
    // What has no kernel has no dtypes of its own.
    const DTypeSet dtypes = op.schema().dtypes.empty() ? kFloat32 : op.schema().dtypes;
    const size_t start = demands.size();
    for (const DType dtype : kDTypes) {
      if (dtypes.contains(dtype)) demands.push_back({&op, dtype});
    }
    const auto leading = std::ranges::find(demands.begin() + static_cast<ptrdiff_t>(start),
                                           demands.end(), kFloat32, &Demand::dtype);
    (leading != demands.end() ? *leading : demands.back()).work = 1;
  }
  return explain_demands(router, demands);
}

Explanation explain(const Router& router, const Model& model) {
  const Device device = router.backends().front()->device;
  std::vector<Demand> demands = workload(model, [&](const Operator& op, DType dtype) {
    return router.decide(op, dtype, device).way == Way::kKernel;
  });
  std::ranges::stable_sort(demands, std::greater(), &Demand::work);
  Explanation result = explain_demands(router, demands);
  std::ranges::stable_sort(result.services, std::greater(), &Service::share);
  return result;
}

std::string_view name(Way way) {
  constexpr std::string_view kNames[] = {"view", "kernel", "decomposed", "fallback", "unserved"};
  return kNames[static_cast<size_t>(way)];
}

}  // namespace opdock::diagnostics
