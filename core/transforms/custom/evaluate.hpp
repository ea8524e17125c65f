#pragma once

#include "plugin/term.hpp"

namespace opdock::custom {

/// `slots` has a value for each name of the term's scope. Its calls go through the dispatcher, as
/// those of compiled code do. Sizes stay symbolic.
OPDOCK_API Value evaluate(const codegen::Term& term, ListRef<ValueRef> slots);

/// The same for a term that gives one tensor or several. None is an undefined one.
std::vector<Tensor> evaluate_tensors(const codegen::Term& term, ListRef<ValueRef> slots);

}  // namespace opdock::custom
