#include <opdock/library.hpp>
#include <opdock/mode.hpp>

namespace opdock {
namespace {

/// Inside a handler below the modes, the stack may hold modes that no call can reach.
const ModeFrame<Mode>* reachable_top() {
  return active_keys({}).has(Key::kMode) ? thread_state.modes : nullptr;
}

/// With no mode left the key goes off, so that calls take the way that they take with no modes.
KeySet unless_modes_remain() { return thread_state.modes == nullptr ? Key::kMode : KeySet(); }

void call_top_mode(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  const ModeFrame<Mode>* top = thread_state.modes;
  if (top == nullptr) [[unlikely]] {
    redispatch(op, args, results);
    return;
  }
  const StackTop<Mode> below(thread_state.modes, top->below);
  const KeyScope key({}, unless_modes_remain());
  top->mode->dispatch(op, args, results);
}

[[maybe_unused]] const Library& registered = builtin_library().fallback(Key::kMode, call_top_mode);

}  // namespace

Mode::~Mode() = default;

UseMode::UseMode(Mode& mode)
    : visible_(thread_state.modes, reachable_top()),
      stack_(thread_state.modes, mode),
      key_(Key::kMode) {}

HideModes::HideModes(bool (*hides)(const Mode*))
    : stack_(thread_state.modes, hides), key_({}, unless_modes_remain()) {}

std::vector<Mode*> active_modes() {
  std::vector<Mode*> modes;
  for (const ModeFrame<Mode>* frame = reachable_top(); frame != nullptr; frame = frame->below) {
    modes.push_back(frame->mode);
  }
  return modes;
}

}  // namespace opdock
