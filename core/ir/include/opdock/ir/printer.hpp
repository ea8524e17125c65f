// Graphs for people to read.
#pragma once

#include <opdock/ir/graph.hpp>

namespace opdock::ir {

/// One line for the inputs, and one for each range, guard, constant and node.
OPDOCK_API std::string to_text(const Graph& graph);

/// The same in Graphviz's dot language, with an edge for each use of a value. A write is a red
/// edge.
OPDOCK_API std::string to_graphviz(const Graph& graph);

/// An argument. A tensor shows its dtype and sizes, unless it is a wrapped number.
OPDOCK_API std::string literal_text(const ValueRef& value);

/// "aten::add.Tensor(a, b, alpha=2)", from a text for each argument. Defaults are left out.
OPDOCK_API std::string call_text(const Operator& op, std::span<const std::string> operands);

}  // namespace opdock::ir
