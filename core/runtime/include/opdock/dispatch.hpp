// The state that a call reads on its way to a kernel. It takes no lock and looks up no string.
#pragma once

#include <opdock/operator.hpp>

#include <atomic>

namespace opdock {

class Router;

/// The short way to an operator's preferred kernel. The router fills it on the first call, if that
/// kernel is typed and needs nothing adapted.
struct alignas(64) Route {
  /// The DTypeSet that may take it. Set last, so that it publishes the rest.
  std::atomic<uint32_t> dtypes;
  bool wide_numbers;
  OpdockTypedKernel kernel;
  OpdockCall call;

  bool takes(DTypeSet wanted) const {
    return DTypeSet::from_bits(dtypes.load(std::memory_order_acquire)).contains(wanted);
  }
};

struct RouteTable {
  const Router* router;
  bool known_unpinned;  ///< false until there is a router, so that the first call makes one
  Route routes[kMaxOperators];
};

struct ThreadState {
  KeySet included;
  KeySet excluded;
  const RouteTable* routes = nullptr;  ///< null to follow the process's
};

// The initial-exec model makes each access one instruction. It draws on a small reserve when the
// library is loaded late, so the core's thread-local data must stay within a few dozen bytes.
OPDOCK_API extern constinit thread_local ThreadState thread_state
    [[gnu::tls_model("initial-exec")]];

/// Never null: until there is a router, it is a table with no routes.
OPDOCK_API extern constinit std::atomic<const RouteTable*> process_routes;

inline const RouteTable& current_routes() {
  const RouteTable* own = thread_state.routes;
  return own != nullptr ? *own : *process_routes.load(std::memory_order_acquire);
}

/// The keys of a call whose tensors carry `carried`.
inline KeySet active_keys(KeySet carried) {
  return (carried | thread_state.included).without(thread_state.excluded);
}

/// Sees every call that has its key, but for composites, which expand first. Calls that it makes go
/// to the keys below, and then to the backend.
using KeyHandler = void (*)(const Operator& op, ListRef<ValueRef> args, std::span<Value> results);

/// Returns the handler that it replaces. Calls pass through a key that has none.
OPDOCK_API KeyHandler set_key_handler(Key key, KeyHandler handler);

/// Hands a call to the first of its keys.
OPDOCK_API void call_top_key(const Operator& op, KeySet keys, ListRef<ValueRef> args,
                             std::span<Value> results);

/// Switches keys on and off for this thread, for a scope. Off wins.
class KeyScope {
 public:
  explicit KeyScope(KeySet on, KeySet off = {})
      : included_(thread_state.included), excluded_(thread_state.excluded) {
    thread_state.included = included_ | on;
    thread_state.excluded = excluded_ | off;
  }
  KeyScope(const KeyScope&) = delete;
  KeyScope& operator=(const KeyScope&) = delete;
  ~KeyScope() {
    thread_state.included = included_;
    thread_state.excluded = excluded_;
  }

 private:
  KeySet included_;
  KeySet excluded_;
};

/// Ends a call that failed or that took scratch memory or prepared state, and throws its error.
OPDOCK_API void finish_call(OpdockCall& call, OpdockStatus status);

}  // namespace opdock
