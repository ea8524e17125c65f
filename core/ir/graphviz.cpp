#include <opdock/ir/aliases.hpp>
#include <opdock/ir/printer.hpp>
#include <opdock/ir/size_operators.hpp>

#include <fmt/format.h>

#include "lines.hpp"

namespace opdock::ir {
namespace {

/// A quoted label with these lines. Graphviz would read a backslash or an ampersand as an escape.
std::string label(ListRef<std::string> lines) {
  std::string text = "\"";
  for (const std::string& line : lines) {
    for (const char c : line) {
      if (c == '"' || c == '\\') text += '\\';
      if (c == '&') {
        text += "&amp;";
      } else {
        text += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
      }
    }
    if (!line.empty()) text += "\\l";
  }
  return text + '"';
}

}  // namespace

std::string to_graphviz(const Graph& graph) {
  std::string text = "digraph {\n  node [shape=box, fontname=monospace];\n";
  const auto box = [&](const std::string& name, ListRef<std::string> lines, const char* style) {
    text += fmt::format("  {} [label={}{}];\n", name, label(lines), style);
  };
  std::vector<std::string> defined_in(graph.values().size());
  const auto edge = [&](ValueId from, const std::string& to, bool written) {
    text +=
        fmt::format("  {} -> {}{};\n", defined_in[index(from)], to, written ? " [color=red]" : "");
  };
  const auto source = [&](ValueId id, const std::string& line, const char* style) {
    box(defined_in[index(id)] = fmt::format("v{}", index(id)), line, style);
  };

  const std::vector<std::string> conditions = condition_lines(graph);
  if (!conditions.empty()) box("conditions", conditions, ", shape=note");
  for (const ValueId id : graph.inputs()) source(id, definition_text(graph, id), ", style=rounded");
  for (const ValueId id : graph.constants()) source(id, constant_text(graph, id), ", style=filled");
  for (size_t n = 0; n < graph.nodes().size(); ++n) {
    const Node& node = graph.nodes()[n];
    const std::string name = fmt::format("n{}", n);
    box(name, {call_text(graph, node), results_text(graph, node)},
        is_size_operator(*node.op) ? ", style=dashed" : "");
    for (size_t i = 0; i < node.operands.size(); ++i) {
      for_each_value(node.operands[i], [&](ValueId id) { edge(id, name, writes(node, i)); });
    }
    for (const ValueId id : node.results) defined_in[index(id)] = name;
  }
  box("outputs", return_text(graph), ", style=rounded");
  for (const ValueId id : graph.outputs()) edge(id, "outputs", false);
  return text + "}\n";
}

}  // namespace opdock::ir
