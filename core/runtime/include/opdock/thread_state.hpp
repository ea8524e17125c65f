// All that a thread has switched on.
#pragma once

#include <opdock/export.hpp>
#include <opdock/keys.hpp>
#include <opdock/placement.hpp>

#include <utility>

namespace opdock {

class Functionalizer;
class Generator;
class Mode;
class Operator;
class Patch;
class SizeMode;
class Tracer;
class UseStream;
class Watcher;
struct RouteTable;
template <class M>
struct ModeFrame;

/// The pointers lead to the innermost scope of their kind, or are null.
struct ThreadState {
  KeySet included = {};
  KeySet excluded = {};
  KeySet current = {};  ///< the key whose handler is running, if any
  bool no_grad = false;
  /// Inside Opdock's own decompositions, where any host tensor may join a call on a device.
  bool in_decomposition = false;
  Device device = kNoDevice;
  const RouteTable* routes = nullptr;  ///< null to follow the process's
  const Patch* patches = nullptr;
  const ModeFrame<Mode>* modes = nullptr;
  const ModeFrame<SizeMode>* size_modes = nullptr;
  const ModeFrame<Watcher>* watchers = nullptr;
  Tracer* tracers = nullptr;
  Functionalizer* functionalizer = nullptr;
  Generator* generator = nullptr;
  const UseStream* streams = nullptr;
  const Operator* called = nullptr;  ///< the outermost operator; kept only once a device has opened
};

// The initial-exec model makes each access one instruction. It draws on a small reserve when the
// library is loaded late, so the core's thread-local data must stay within about a hundred bytes.
OPDOCK_API extern constinit thread_local ThreadState thread_state
    [[gnu::tls_model("initial-exec")]];

/// The keys of a call whose arguments carry `carried`.
inline KeySet active_keys(KeySet carried) {
  return (carried | thread_state.included).without(thread_state.excluded);
}

/// Switches keys on and off for this thread, for a scope. The innermost scope wins, and in one
/// scope `on` does. `allowed` undoes an outer `off` for the calls that have the key anyway. A fake
/// tensor keeps kFake, since no kernel could read it.
class KeyScope {
 public:
  explicit KeyScope(KeySet on, KeySet off = {}, KeySet allowed = {})
      : included_(thread_state.included), excluded_(thread_state.excluded) {
    thread_state.included = included_.without(off & Key::kFake) | on;
    thread_state.excluded = (excluded_ | off).without(on | allowed | Key::kFake);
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

/// Gives this thread another's modes, patches, traces, backends and gradient setting, for a scope.
/// Pass it a copy of that thread's `thread_state`, whose scopes must outlast this one.
class UseThreadState {
 public:
  explicit UseThreadState(const ThreadState& state) : outer_(std::exchange(thread_state, state)) {}
  UseThreadState(const UseThreadState&) = delete;
  UseThreadState& operator=(const UseThreadState&) = delete;
  ~UseThreadState() { thread_state = outer_; }

 private:
  ThreadState outer_;
};

}  // namespace opdock
