#include <opdock/device_calls.hpp>
#include <opdock/fail.hpp>
#include <opdock/log.hpp>
#include <opdock/router.hpp>

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "plan.hpp"
#include "reach.hpp"

namespace opdock {
namespace {

/// Each device that has had a call adds one to the host's.
struct Plans {
  Device device;
  std::atomic<const Plan*> of_operator[kMaxOperators];
  std::atomic<Plans*> next;
};

struct Tables {
  RouteTable routes;
  RouteTable watched;  ///< its routes stay empty
  Plans plans;
};

constinit RouteTable no_routes{};
constinit std::atomic<bool> retired = false;

/// Guards the making of routers and plans. A plan for a pinned composite makes a router.
std::recursive_mutex& routers_mutex() {
  static auto* const mutex = new std::recursive_mutex;
  return *mutex;
}

/// Whether the host has nothing to ask or to copy before it calls the kernel.
bool is_direct(const Kernel& kernel) {
  return kernel.typed != nullptr && kernel.accepts == nullptr && !kernel.contiguous_only;
}

const Plan::Step* first_with(std::span<const Plan::Step> steps, DType dtype) {
  const auto found = std::ranges::find_if(
      steps, [&](const Plan::Step& step) { return step.dtypes.contains(dtype); });
  return found != steps.end() ? &*found : nullptr;
}

}  // namespace

constinit std::atomic<const RouteTable*> process_routes = &no_routes;

struct Router::State {
  Lineup lineup;
  /// Mapped, so that it starts as zeros and costs memory only for the operators that are called.
  Tables* tables;
  /// For a router inside a pinned composite, the one that the user made. It keeps the counts.
  const State* outermost;
  mutable std::deque<Plan> made = {};
  mutable std::map<const Operator*, std::atomic<uint64_t>> expansions = {};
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

  /// Null until `make_plan` has seen the device.
  Plans* plans_on(Device device) const {
    Plans* found = &tables->plans;
    if (device.is_host()) return found;
    while (found != nullptr && found->device != device) found = found->next;
    return found;
  }

  const Plan& plan(const Operator& op, Device device) const {
    const Plans* plans = plans_on(device);
    const Plan* known = plans != nullptr ? plans->of_operator[op.index()].load() : nullptr;
    return known != nullptr ? *known : make_plan(op, device.is_host() ? kHost : device);
  }

  [[gnu::noinline]] const Plan& make_plan(const Operator& op, Device device) const {
    const std::scoped_lock lock(routers_mutex());
    if (plans_on(device) == nullptr) {
      tables->plans.next = new Plans{device, {}, tables->plans.next.load()};
    }
    std::atomic<const Plan*>& slot = plans_on(device)->of_operator[op.index()];
    if (slot != nullptr) return *slot;

    Plan& plan = made.emplace_back(lineup, op, device);
    const State* root = outermost != nullptr ? outermost : this;
    for (Plan::Step& step : plan.steps) {
      step.fallbacks = &root->fallbacks[{&op, step.kernel->backend}];
    }
    plan.expansions = &root->expansions[&op];
    plan.inside = tables->routes.router;
    if (plan.pinned && op.schema().kind == OpKind::kComposite) {
      Lineup order = lineup;
      std::erase(order.backends, plan.preferred);
      order.backends.insert(order.backends.begin(), plan.preferred);
      order.pinned_around = plan.preferred;
      plan.inside = &intern(order, root);
    }
    const Kernel* first = plan.preferred->kernel(op);
    if (first != nullptr && is_direct(*first) && !retired && !device::any_opened()) {
      Route& route = tables->routes.routes[op.index()];
      route.kernel = first->typed;
      route.call = first->call;
      route.dtypes.store(first->dtypes.bits(), std::memory_order_release);
    }
    return *(slot = &plan);
  }

  const Kernel* first_that_takes(const Plan& plan, std::span<const Plan::Step> steps,
                                 DTypeSet dtypes, const CallFit& fit) const {
    for (const Plan::Step& step : steps) {
      if (!step.dtypes.contains(dtypes) || !fit.objection(*step.kernel).empty()) continue;
      if (step.kernel->backend != plan.preferred) fall_back(plan, step, dtypes, fit);
      return step.kernel;
    }
    return nullptr;
  }

  void fall_back(const Plan& plan, const Plan::Step& step, DTypeSet dtypes,
                 const CallFit& fit) const {
    const std::string& next = step.kernel->backend->name;
    if (lineup.fallback == FallbackPolicy::kError) {
      fail(ErrorCode::kUnsupported,
           "{} would fall back to \"{}\", because {}; pin it to \"{}\" or set fallback to warn",
           plan.op.name(), next, plan.why_not(dtypes, fit), next);
    }
    if (step.fallbacks->fetch_add(1, std::memory_order_relaxed) == 0 &&
        lineup.fallback == FallbackPolicy::kWarn) {
      log_message(LogLevel::kWarning, fmt::format("{} falls back to \"{}\", because {}",
                                                  plan.op.name(), next, plan.why_not(dtypes, fit)));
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

std::span<const Backend* const> Router::backends() const { return state_->lineup.backends; }

const Backend& Router::preferred(const Operator& op, Device device) const {
  return *state_->plan(op, device).preferred;
}

const Router& Router::inside(const Operator& composite) const {
  return *state_->plan(composite, kHost).inside;
}

const Kernel* Router::select(const Operator& op, DTypeSet dtypes, Device device, const CallFit& fit,
                             bool may_decompose) const {
  if (retired) fail(ErrorCode::kUnavailable, "the backends have been shut down");
  const Plan& plan = state_->plan(op, device);
  if (const Kernel* own = state_->first_that_takes(plan, plan.own_steps(), dtypes, fit)) return own;
  may_decompose = may_decompose || op.schema().kind == OpKind::kComposite;
  if (!may_decompose || !plan.decomposed.contains(dtypes)) {
    if (const Kernel* next = state_->first_that_takes(plan, plan.later_steps(), dtypes, fit)) {
      return next;
    }
    if (!may_decompose || !plan.decomposes_at_last) {
      fail(ErrorCode::kUnsupported, "no backend serves the call: {}", plan.why_not(dtypes, fit));
    }
  }
  plan.expansions->fetch_add(1, std::memory_order_relaxed);
  return nullptr;
}

bool Router::takes_wide_numbers(const Operator& op, DType dtype, Device device) const {
  const Plan& plan = state_->plan(op, device);
  if (plan.steps.empty()) return false;
  const Plan::Step& step = plan.steps.front();
  if (!step.kernel->wide_numbers || !is_direct(*step.kernel) || !step.dtypes.contains(dtype)) {
    return false;
  }
  const DeviceInfo& limits = info_of(plan.device);
  return plan.own_count > 0 && serving_device(*step.kernel->backend, device) == plan.device &&
         !limits.contiguous_only && limits.max_rank == 0 && limits.alignment == 0;
}

Decision Router::decide(const Operator& op, DType dtype, Device device) const {
  using enum Decision::Way;
  if (const Operator& plain = plain_operator(op); &plain != &op)
    return decide(plain, dtype, device);
  const Schema& schema = op.schema();
  if (schema.kind == OpKind::kView) return {kView, nullptr};
  const Plan& plan = state_->plan(op, device);
  if (!schema.dtypes.empty() && !schema.dtypes.contains(dtype))
    return {kNone, nullptr, plan.pinned};
  const Plan::Step* step = first_with(plan.own_steps(), dtype);
  if (step != nullptr) {
    const Backend* backend = step->kernel->backend;
    return {backend == plan.preferred ? kKernel : kFallback, backend, plan.pinned};
  }
  Reach reach(state_->lineup, *plan.home, plan.device);
  if (reach.by_decomposition(op).contains(dtype)) return {kDecomposition, plan.home, plan.pinned};

  Decision decision{kNone, nullptr, plan.pinned, reach.missing(op, dtype)};
  if (step = first_with(plan.later_steps(), dtype); step != nullptr) {
    decision.backend = step->kernel->backend;
  } else if (schema.kind == OpKind::kComposite || plan.decomposes_at_last) {
    // It expands, and the pieces that are missing fall back.
    for (const Operator* piece : decision.missing) {
      const Plan& inner = plan.inside->state_->plan(*piece, device);
      if (inner.later_steps().empty()) return decision;
      decision.backend = inner.later_steps().front().kernel->backend;
    }
  }
  if (decision.backend != nullptr) decision.way = kFallback;
  return decision;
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

uint64_t Router::expansions(const Operator& op) const {
  return *state_->plan(op, kHost).expansions;
}

void configure(const Config& config) {
  const Router& router = Router::get(config);
  // This thread's watchers are not the other threads'.
  const UseThreadState unwatched({});
  process_routes.store(&router.table());
}

void Router::retire_all() {
  if (!retired.exchange(true)) drop_routes();
}

void Router::drop_routes() {
  const std::scoped_lock lock(routers_mutex());
  for (const Router* router : State::all()) {
    for (const Operator* op : all_operators()) {
      std::atomic<uint32_t>& dtypes = router->state_->tables->routes.routes[op->index()].dtypes;
      if (dtypes != 0) dtypes = 0;
    }
  }
}

}  // namespace opdock
