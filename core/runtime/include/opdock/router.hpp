#pragma once

#include <opdock/backend.hpp>
#include <opdock/dispatch.hpp>

namespace opdock {

struct Fallback {
  const Operator* op;
  const Backend* served_by;
  uint64_t calls;
};

/// Who would serve an operator, as far as the dtype tells: a kernel's predicate and a device's
/// limits may still send a call on.
struct Decision {
  enum class Way : uint8_t { kView, kKernel, kDecomposition, kFallback, kNone };

  Way way;
  const Backend* backend;  ///< null for kView and kNone
  bool pinned = false;
  /// For kFallback and kNone: the primitives whose kernels would let the first backend decompose
  /// it.
  std::vector<const Operator*> missing = {};
};

/// What only the call itself can tell.
class CallFit {
 public:
  /// Why the kernel cannot serve it, such as "does not accept this call", or else nothing.
  virtual std::string objection(const Kernel& kernel) const = 0;

 protected:
  ~CallFit() = default;
};

/// Decides which backend serves each call, for one config. It lives until the process ends, and any
/// number of threads may use it.
class OPDOCK_API Router {
 public:
  /// Loads the config's backends, or throws. Configs that mean the same get the same router.
  OPDOCK_IMMORTAL static const Router& get(const Config& config);
  /// The one that this thread's calls use. Unless `configure` came first, the first call reads
  /// Config::from_environment().
  static const Router& current();

  /// One that has no other backend, so that a call which would fall back is an error.
  OPDOCK_IMMORTAL static const Router& only(const Backend& backend);

  /// Makes every later call an error. `shutdown` calls it before the backends close.
  static void retire_all();

  /// Sends every later launch through `select`.
  static void drop_routes();

  /// The backends that loaded, in order of preference.
  std::span<const Backend* const> backends() const;

  /// The backend that the operator is pinned to, or else the first that serves the device.
  const Backend& preferred(const Operator& op, Device device) const;

  /// For a call that computes in `dtype` on `device`.
  Decision decide(const Operator& op, DType dtype, Device device) const;

  /// Every operator that has fallen back so far, sorted by name.
  std::vector<Fallback> fallbacks() const;

  /// How many calls of an operator that a plugin may have a kernel for have been decomposed
  /// instead.
  uint64_t expansions(const Operator& op) const;

  /// The kernel that serves a call, or null if it should decompose. It applies the fallback policy,
  /// and throws if no backend accepts the call. `may_decompose` does not bind a composite.
  const Kernel* select(const Operator& op, DTypeSet dtypes, Device device, const CallFit& fit,
                       bool may_decompose) const;

  /// Whether every such call goes, as it is, to a kernel that has OPDOCK_KERNEL_WIDE_NUMBERS.
  bool takes_wide_numbers(const Operator& op, DType dtype, Device device) const;

  /// The router for the decomposition of a composite: this one, unless the composite is pinned.
  const Router& inside(const Operator& composite) const;

  /// The table that this thread should use. While it has a watcher, that is one with no routes.
  const RouteTable& table() const;
  /// A table with no routes and no router, which follows the process's.
  static const RouteTable& unrouted();

 private:
  struct State;
  explicit Router(const State* state) : state_(state) {}

  const State* state_;
};

/// Sets the backends of every thread that has no UseBackends in force.
OPDOCK_API void configure(const Config& config);

/// Sets this thread's backends for a scope.
class UseBackends {
 public:
  explicit UseBackends(const Router& router)
      : outer_(std::exchange(thread_state.routes, &router.table())) {}
  explicit UseBackends(const Config& config) : UseBackends(Router::get(config)) {}
  UseBackends(const UseBackends&) = delete;
  UseBackends& operator=(const UseBackends&) = delete;
  ~UseBackends() { thread_state.routes = outer_; }

 private:
  const RouteTable* outer_;
};

}  // namespace opdock
