// Handlers that see every operator that a thread calls.
#pragma once

#include <opdock/dispatch.hpp>
#include <opdock/mode_stack.hpp>

namespace opdock {

class OPDOCK_API Mode {
 public:
  Mode() = default;
  Mode(const Mode&) = delete;
  Mode& operator=(const Mode&) = delete;
  virtual ~Mode();

  /// Gets each call, with exactly the schema's arguments, after composites have expanded. The mode
  /// is off the stack meanwhile, so its own calls go to the next mode down, and
  /// `op.call(args, results)` passes this one on. Each thread that has the mode calls it.
  virtual void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) = 0;
};

/// Puts `mode` on top of this thread's modes for a scope. It is an error if it is among them.
class UseMode {
 public:
  OPDOCK_API explicit UseMode(Mode& mode);

 private:
  StackTop<Mode> visible_;
  StackWith<Mode> stack_;
  KeyScope key_;
};

/// The base of WithoutModes.
class HideModes {
 protected:
  OPDOCK_API explicit HideModes(bool (*hides)(const Mode*));

 private:
  StackWithout<Mode> stack_;
  KeyScope key_;
};

/// Switches off the active modes of one type, or by default all, for a scope. A mode that is
/// entered inside the scope is on.
template <class Type = Mode>
class WithoutModes : HideModes {
 public:
  WithoutModes()
      : HideModes([](const Mode* mode) { return dynamic_cast<const Type*>(mode) != nullptr; }) {}
};

/// The modes that this thread's next call would go through, from the top.
OPDOCK_API std::vector<Mode*> active_modes();

}  // namespace opdock
