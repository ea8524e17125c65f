#include "plan.hpp"

#include <opdock/describe.hpp>
#include <opdock/device.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "reach.hpp"

namespace opdock {
namespace {

bool serves_host(const Backend* backend) { return backend->devices.empty(); }

const Backend* home_of(const Lineup& lineup, Device device) {
  if (lineup.pinned_around != nullptr) return lineup.pinned_around;
  if (!device.is_host()) return backend_of(device);
  const auto found = std::ranges::find_if(lineup.backends, serves_host);
  return found != lineup.backends.end() ? *found : lineup.backends.front();
}

/// Those after `home`, and then those before it. A host call tries those that need no copies first.
std::vector<const Backend*> others(const Lineup& lineup, const Backend* home, Device device) {
  std::vector<const Backend*> order = lineup.backends;
  std::ranges::rotate(order, std::ranges::find(order, home));
  std::erase(order, home);
  if (device.is_host()) std::ranges::stable_partition(order, serves_host);
  return order;
}

}  // namespace

Plan::Plan(const Lineup& lineup, const Operator& of, Device on)
    : op(of), device(on), home(home_of(lineup, on)), preferred(home) {
  if (const auto pin = lineup.pins.find(op.index()); pin != lineup.pins.end()) {
    pinned = true;
    preferred = pin->second;
  }
  const auto add_step = [&](const Backend* backend) {
    if (const Kernel* kernel = backend->kernel(op)) {
      steps.push_back({kernel, dtypes_on(*kernel, device)});
    }
  };
  // Expanding is no fallback, so only the preferred backend may override a composite.
  const bool composite = op.schema().kind == OpKind::kComposite;
  if (composite) home = preferred;
  add_step(preferred);
  if (home != preferred) add_step(home);
  own_count = steps.size();
  if (composite) {
    decomposed = kAllDTypes;
    return;
  }
  for (const Backend* backend : others(lineup, home, device)) {
    if (backend != preferred) add_step(backend);
  }
  if (!decomposes(op)) return;
  decomposed = Reach(lineup, *home, device).by_decomposition(op);
  decomposes_at_last = lineup.backends.size() > 1;
}

std::string Plan::why_not(DTypeSet dtypes, const CallFit& fit) const {
  std::string reason = "has no kernel for it";
  if (!steps.empty() && steps[0].kernel->backend == preferred) {
    reason = steps[0].dtypes.contains(dtypes) ? fit.objection(*steps[0].kernel)
                                              : reason + " in " + describe(dtypes);
  }
  // Nothing else keeps a call from a decomposition that the backend serves.
  if (!pinned && decomposed.contains(dtypes)) {
    reason += ", and its decomposition needs a buffer over the device's limit";
  }
  return fmt::format("backend \"{}\" {}", preferred->name, reason);
}

}  // namespace opdock
