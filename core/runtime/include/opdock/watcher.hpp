// Seeing each kernel launch. A watcher is no key, so calls are routed as they are without it.
#pragma once

#include <opdock/backend.hpp>
#include <opdock/dispatch.hpp>
#include <opdock/mode_stack.hpp>

namespace opdock {

/// A kernel that is about to run.
struct Launch {
  const Operator& op;  ///< for an in-place or `out=` call, the plain operator
  const Backend& backend;
  /// As the kernel gets them: promoted, broadcast and copied as it needs, with its outputs last.
  /// On a device they still count int64 elements as such. `tensor_of` makes a Tensor of one.
  std::span<const OpdockValue> args;
  void (*kernel)(const void* context);
  const void* context;

  /// Hands it to the next watcher down, or after the last to the kernel, whose error it throws.
  OPDOCK_API void run() const;
};

class OPDOCK_API Watcher {
 public:
  Watcher() = default;
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  virtual ~Watcher();

  /// The kernel runs only if this calls `launch.run()`. Launches of its own calls go past it.
  virtual void watch(const Launch& launch) = 0;
};

/// Puts a watcher on top of this thread's for a scope. Meanwhile the thread's table has no routes,
/// so that every launch goes through the router, and a call with no watcher need not look for one.
class UseWatcher {
 public:
  OPDOCK_API explicit UseWatcher(Watcher& watcher);
  ~UseWatcher() { thread_state.routes = outer_; }

 private:
  StackWith<Watcher> stack_;
  const RouteTable* outer_;
};

}  // namespace opdock
