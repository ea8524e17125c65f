// Handlers that see arithmetic on symbolic sizes.
#pragma once

#include <opdock/mode_stack.hpp>
#include <opdock/sym_int.hpp>
#include <opdock/thread_state.hpp>

namespace opdock {

class OPDOCK_API SizeMode {
 public:
  SizeMode() = default;
  SizeMode(const SizeMode&) = delete;
  SizeMode& operator=(const SizeMode&) = delete;
  virtual ~SizeMode();

  /// Gets each operation that has a symbolic operand, but for `==` of an expression with itself.
  /// The mode is off the stack meanwhile, so its own arithmetic goes to the next mode down, and
  /// `SymInt::apply(op, a, b)` passes this operation on.
  virtual SymInt handle(SymOp op, SymInt a, SymInt b) = 0;
};

/// Puts `mode` on top of this thread's size modes for a scope. It is an error if it is among them.
class UseSizeMode {
 public:
  explicit UseSizeMode(SizeMode& mode) : stack_(thread_state.size_modes, mode) {}

 private:
  StackWith<SizeMode> stack_;
};

/// Switches off the active size modes of one type, or by default all, for a scope. A mode that is
/// entered inside the scope is on.
template <class Type = SizeMode>
class WithoutSizeModes {
 public:
  WithoutSizeModes()
      : stack_(thread_state.size_modes,
               [](const SizeMode* mode) { return dynamic_cast<const Type*>(mode) != nullptr; }) {}

 private:
  StackWithout<SizeMode> stack_;
};

}  // namespace opdock
