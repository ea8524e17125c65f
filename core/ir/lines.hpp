// The pieces of text that the printer and the drawing share.
#pragma once

#include <opdock/ir/graph.hpp>

namespace opdock::ir {

/// "float32[s0, 3]"
std::string meta_text(const TensorMeta& meta);
/// "%x: float32[s0, 3]"
std::string definition_text(const Graph& graph, ValueId id);
/// "%w = constant float32[3]"
std::string constant_text(const Graph& graph, ValueId id);
/// The definitions of the node's results.
std::string results_text(const Graph& graph, const Node& node);
/// "aten::relu(%x)"
std::string call_text(const Graph& graph, const Node& node);
/// "return %1, %2"
std::string return_text(const Graph& graph);
/// A line for each guard, and for each range that says more than that a size is positive.
std::vector<std::string> condition_lines(const Graph& graph);

}  // namespace opdock::ir
