// Where a pure graph cannot have the gradients of its original.
#pragma once

#include <opdock/ir/graph.hpp>

namespace opdock {

/// Whether a tensor that may have a history is used, with gradients on, after `detach_` or after a
/// write that keeps that history. No pure operator gives one tensor's elements another's history.
bool bends_a_history(const ir::Graph& graph);

/// Whether an input or a constant requires a gradient.
bool needs_gradients(const ir::Graph& graph, TensorList inputs);

}  // namespace opdock
