// The state that a call reads on its way to a kernel. It takes no lock and looks up no string.
#pragma once

#include <opdock/operator.hpp>
#include <opdock/thread_state.hpp>

#include <atomic>

namespace opdock {

class Router;
struct HandlerBody;
struct HandlerCell;

/// The short way to an operator's preferred kernel. The router fills it on the first call, if that
/// kernel is typed and needs nothing adapted, and no device has opened.
struct alignas(64) Route {
  /// The DTypeSet that may take it. Set last, so that it publishes the rest.
  std::atomic<uint32_t> dtypes;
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

/// Never null: until there is a router, it is a table with no routes.
OPDOCK_API extern constinit std::atomic<const RouteTable*> process_routes;

inline const RouteTable& current_routes() {
  const RouteTable* own = thread_state.routes;
  return own != nullptr ? *own : *process_routes.load(std::memory_order_acquire);
}

/// Hands a call, with all of its arguments, to the first of these keys that has a handler.
OPDOCK_API void dispatch(const Operator& op, KeySet keys, ListRef<ValueRef> args,
                         std::span<Value> results);

/// From inside a handler: calls an operator below the handler's key. Below a C++ kernel for a
/// device or a backend lies the plugins' kernel.
OPDOCK_API void redispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results);

/// Once a device has opened, it makes a call's device the default for a scope. It throws if the
/// call mixes devices.
class CallScope {
 public:
  /// `args` must be complete.
  OPDOCK_API CallScope(const Operator& op, ListRef<ValueRef> args);
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() {
    thread_state.in_decomposition = in_decomposition_;
    thread_state.device = device_;
    thread_state.called = called_;
  }

 private:
  bool in_decomposition_ = thread_state.in_decomposition;
  Device device_ = thread_state.device;
  const Operator* called_ = thread_state.called;
};

/// The next handler of a call. While this lives the handler does too, and the keys above its own
/// are off. Its own key stays on, so the calls that it makes start there.
class OPDOCK_API Stop {
 public:
  /// `args` must be complete.
  Stop(const Operator& op, KeySet keys, ListRef<ValueRef> args);
  Stop(const Stop&) = delete;
  Stop& operator=(const Stop&) = delete;
  ~Stop();

  const HandlerBody& body() const { return *body_; }

 private:
  CallScope scope_;
  const HandlerBody* body_;
  HandlerCell* cell_;
  KeySet included_;
  KeySet excluded_;
  KeySet current_;
};

/// Ends a call that failed or that took scratch memory or prepared state, and throws its error.
OPDOCK_API void finish_call(OpdockCall& call, OpdockStatus status);

}  // namespace opdock
