// An operator that a plugin defines. The host interprets its schema, where one of its own has
// generated code.
#pragma once

#include <opdock/shape/pointwise.hpp>
#include <opdock/shape/symbolic.hpp>

#include "plugin/plugin_schemas.hpp"

namespace opdock::custom {

/// It lives as long as the process, as any operator does.
struct CustomOperator : Operator {
  CustomOperator(const Schema& of, const codegen::PluginEntry& written, OpdockTypedCaller typed)
      : Operator(of), source(written), caller(typed) {}

  const codegen::PluginEntry& source;
  OpdockTypedCaller caller;  ///< null if it can have no kernel
};

/// Null unless a plugin defined the operator.
OPDOCK_API const codegen::PluginEntry* find_source(const Operator& op);

Operator::Functions functions_of(const CustomOperator& op);

/// Lets autograd find the formulas of a plain operator that has been defined.
void define_formulas(const CustomOperator& op);

/// Adds the plain operators that a term calls, but for views.
void add_uses(const codegen::Term& term, std::vector<const Operator*>& uses);

// These take a plain operator and all of its arguments.

/// What the shape rule says of a call.
struct Promise {
  DType computes_in;
  std::vector<shape::Spec<shape::Symbolic>> results;
};

/// Throws if the operator refuses the call.
Promise apply_shape_rule(const CustomOperator& op, ListRef<ValueRef> args);

/// For a pointwise operator.
shape::Promotion promotion_of(const codegen::Entry& entry);
Category least_category(const codegen::Entry& entry, ListRef<ValueRef> args);

/// The position of a `str` argument among its choices, or an error.
int64_t choice_of(const Parameter& parameter, const ValueRef& given);

/// The decomposition, with the results that the shape rule promises.
std::vector<Tensor> expand_call(const CustomOperator& op, ListRef<ValueRef> args);

/// Runs the kernel that serves the call. The results go to `into`, unless that is null. Nothing if
/// the call should be decomposed.
std::optional<std::vector<Tensor>> launch_call(const CustomOperator& op, ListRef<ValueRef> args,
                                               const Tensor* into);

}  // namespace opdock::custom
