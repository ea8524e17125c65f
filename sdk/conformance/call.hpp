#pragma once

#include <opdock/operator.hpp>

#include <functional>

namespace opdock::conformance {

/// An operator with all of its arguments.
struct Call {
  const Operator* op;
  std::vector<Value> args;

  /// Valid while `args` stays as it is.
  std::vector<ValueRef> refs() const;
  /// On this thread's backends.
  std::vector<Tensor> run() const;

  /// The position of the argument with this name, which must exist.
  size_t position(std::string_view name) const;
  ValueRef operator[](std::string_view name) const { return args[position(name)].ref(); }
  const Tensor& tensor(std::string_view name) const { return args[position(name)].tensor(); }

  /// With `change` applied to each tensor that is present, in lists too.
  Call with_tensors(const std::function<Tensor(const Tensor&)>& change) const;

  /// One line for each argument.
  std::vector<std::string> describe_arguments() const;
};

}  // namespace opdock::conformance
