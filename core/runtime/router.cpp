#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/log.hpp>
#include <opdock/router.hpp>

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "lineup.hpp"

namespace opdock {
namespace {

/// What the router has decided about one operator.
struct Plan {
  struct Step {
    const Kernel* kernel = nullptr;
    std::atomic<uint64_t>* fallbacks = nullptr;
  };

  const Operator* op = nullptr;
  const Backend* preferred = nullptr;
  std::vector<Step> steps;  ///< the kernels to try, in order
  const Router* inside = nullptr;
  mutable std::atomic<uint64_t> expansions = 0;
};

struct Tables {
  RouteTable routes;
  RouteTable watched;  ///< its routes stay empty
  std::atomic<const Plan*> plans[kMaxOperators];
};

constinit RouteTable no_routes{};
constinit std::atomic<bool> retired = false;

/// Guards the making of routers and plans. A plan for a pinned composite makes a router.
std::recursive_mutex& routers_mutex() {
  static auto* const mutex = new std::recursive_mutex;
  return *mutex;
}

bool accepts(const Kernel& kernel, DTypeSet dtypes, std::span<const OpdockValue> args) {
  if (!kernel.dtypes.contains(dtypes)) return false;
  if (kernel.accepts == nullptr) return true;
  OpdockCall call = kernel.call;
  const bool accepted = kernel.accepts(&call, args.data(), args.size());
  finish_call(call, nullptr);
  return accepted;
}

std::string why_not(const Plan& plan, DTypeSet dtypes) {
  const Kernel* kernel = plan.preferred->kernel(*plan.op);
  std::string reason = "does not accept this call";
  if (kernel == nullptr) {
    reason = "has no kernel for it";
  } else if (!kernel->dtypes.contains(dtypes)) {
    reason = "has no kernel for it in " + describe(dtypes);
  }
  return fmt::format("backend \"{}\" {}", plan.preferred->name, reason);
}

}  // namespace

constinit std::atomic<const RouteTable*> process_routes = &no_routes;

struct Router::State {
  Lineup lineup;
  /// Mapped, so that it starts as zeros and costs memory only for the operators that are called.
  Tables* tables;
  /// For a router inside a pinned composite, the one that the user made. It keeps the counts.
  const State* outermost;
  mutable std::deque<Plan> plans = {};
  mutable std::map<std::pair<const Operator*, const Backend*>, std::atomic<uint64_t>> fallbacks =
      {};

  /// Routers never end, since another thread may be in the middle of a call.
  static std::vector<const Router*>& all() {
    static auto* const routers = new std::vector<const Router*>;
    return *routers;
  }

  static const Router& intern(const Lineup& lineup, const State* outermost) {
    const std::scoped_lock lock(routers_mutex());
    for (const Router* router : all()) {
      if (router->state_->lineup == lineup && router->state_->outermost == outermost) {
        return *router;
      }
    }
    void* memory =
        mmap(nullptr, sizeof(Tables), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) fail(ErrorCode::kOutOfMemory, "out of memory");
    auto* tables = static_cast<Tables*>(memory);
    const Router* router = all().emplace_back(new Router(new State{lineup, tables, outermost}));
    for (RouteTable* table : {&tables->routes, &tables->watched}) {
      table->router = router;
      table->known_unpinned = lineup.pins.empty();
    }
    return *router;
  }

  const Plan& plan(const Operator& op) const {
    std::atomic<const Plan*>& slot = tables->plans[op.index()];
    if (const Plan* known = slot.load(std::memory_order_acquire)) return *known;
    const std::scoped_lock lock(routers_mutex());
    if (slot.load() == nullptr) slot.store(make_plan(op));
    return *slot.load();
  }

  const Plan* make_plan(const Operator& op) const {
    Lineup order = lineup;
    const auto pin = lineup.pins.find(op.index());
    if (pin != lineup.pins.end()) {
      std::erase(order.backends, pin->second);
      order.backends.insert(order.backends.begin(), pin->second);
    }
    const bool composite = op.schema().kind == OpKind::kComposite;
    Plan* plan = &plans.emplace_back();
    plan->op = &op;
    plan->preferred = order.backends.front();
    const State* root = outermost != nullptr ? outermost : this;
    if (composite) plan->inside = order == lineup ? tables->routes.router : &intern(order, root);
    for (const Backend* backend : order.backends) {
      if (const Kernel* kernel = backend->kernel(op)) {
        plan->steps.push_back({kernel, &root->fallbacks[{&op, backend}]});
      }
      // Expanding is no fallback, so only the preferred backend may override a composite.
      if (composite) break;
    }

    const Kernel* first = plan->preferred->kernel(op);
    if (first != nullptr && first->typed != nullptr && first->accepts == nullptr &&
        !first->contiguous_only && !retired) {
      Route& route = tables->routes.routes[op.index()];
      route.kernel = first->typed;
      route.call = first->call;
      route.wide_numbers = first->wide_numbers;
      route.dtypes.store(first->dtypes.bits(), std::memory_order_release);
    }
    return plan;
  }

  void fall_back(const Plan& plan, const Plan::Step& step, DTypeSet dtypes) const {
    const std::string& next = step.kernel->backend->name;
    if (lineup.fallback == FallbackPolicy::kError) {
      fail(ErrorCode::kUnsupported,
           "{} would fall back to \"{}\", because {}; pin it to \"{}\" or set fallback to warn",
           plan.op->name(), next, why_not(plan, dtypes), next);
    }
    if (step.fallbacks->fetch_add(1, std::memory_order_relaxed) == 0 &&
        lineup.fallback == FallbackPolicy::kWarn) {
      log_message(LogLevel::kWarning, fmt::format("{} falls back to \"{}\", because {}",
                                                  plan.op->name(), next, why_not(plan, dtypes)));
    }
  }
};

const Router& Router::get(const Config& config) {
  return State::intern(load_lineup(config), nullptr);
}

const Router& Router::only(const Backend& backend) {
  return State::intern({.backends = {&backend}, .pins = {}, .fallback = FallbackPolicy::kError},
                       nullptr);
}

const Router& Router::current() {
  if (const Router* router = current_routes().router) return *router;
  if (const RouteTable* unset = &no_routes; process_routes.load() == unset) {
    const Router& first = get(Config::from_environment());
    process_routes.compare_exchange_strong(unset, &first.state_->tables->routes);
  }
  return *process_routes.load()->router;
}

const RouteTable& Router::table() const {
  return thread_state.watchers != nullptr ? state_->tables->watched : state_->tables->routes;
}

const RouteTable& Router::unrouted() { return no_routes; }

const Route& Router::route(const Operator& op) const {
  state_->plan(op);
  return state_->tables->routes.routes[op.index()];
}

std::span<const Backend* const> Router::backends() const { return state_->lineup.backends; }

const Backend& Router::preferred(const Operator& op) const { return *state_->plan(op).preferred; }

const Router& Router::inside(const Operator& composite) const {
  return *state_->plan(composite).inside;
}

const Kernel* Router::select(const Operator& op, DTypeSet dtypes, std::span<const OpdockValue> args,
                             bool needs_strides) const {
  if (retired) fail(ErrorCode::kUnavailable, "the backends have been shut down");
  const Plan& plan = state_->plan(op);
  for (const Plan::Step& step : plan.steps) {
    if (needs_strides && step.kernel->contiguous_only) continue;
    if (!accepts(*step.kernel, dtypes, args)) continue;
    if (step.kernel->backend != plan.preferred) state_->fall_back(plan, step, dtypes);
    return step.kernel;
  }
  if (op.schema().kind == OpKind::kComposite) {
    plan.expansions.fetch_add(1, std::memory_order_relaxed);
    return nullptr;
  }
  fail(ErrorCode::kUnsupported, "no backend serves the call: {}", why_not(plan, dtypes));
}

std::vector<Fallback> Router::fallbacks() const {
  std::vector<Fallback> fallbacks;
  const std::scoped_lock lock(routers_mutex());
  for (const auto& [served, calls] : state_->fallbacks) {
    if (calls > 0) fallbacks.push_back({served.first, served.second, calls});
  }
  std::ranges::sort(fallbacks, {}, [](const Fallback& fallback) {
    return std::pair(fallback.op->name(), std::string_view(fallback.served_by->name));
  });
  return fallbacks;
}

uint64_t Router::expansions(const Operator& composite) const {
  return state_->plan(composite).expansions;
}

void configure(const Config& config) {
  const Router& router = Router::get(config);
  // This thread's watchers are not the other threads'.
  const UseThreadState unwatched({});
  process_routes.store(&router.table());
}

void Router::retire_all() {
  const std::scoped_lock lock(routers_mutex());
  if (retired.exchange(true)) return;
  for (const Router* router : State::all()) {
    for (const Operator* op : all_operators()) {
      std::atomic<uint32_t>& dtypes = router->state_->tables->routes.routes[op->index()].dtypes;
      if (dtypes != 0) dtypes = 0;
    }
  }
}

}  // namespace opdock
