#pragma once

#include <opdock/ir/graph.hpp>

#include <unordered_map>

#include "json.hpp"

namespace opdock::pt2 {

/// One graph of an exported program, with its own names, on its way into an ir::Graph.
class Scope {
 public:
  Scope(ir::Graph& graph, const Json& source) : graph_(graph), source_(source) {}

  void bind(const std::string& name, ir::ValueId id) { ids_[name] = id; }
  ir::ValueId lookup(const std::string& name) const;
  ir::TensorMeta meta(const std::string& name) const;

  /// Appends the nodes, and those of the graphs that they inline.
  void import_nodes();

 private:
  ir::Operand operand(const Json& member, Type wanted) const;
  void import_call(const Json& node);
  void import_inlined(const Json& node);

  ir::Graph& graph_;
  Json source_;
  std::unordered_map<std::string, ir::ValueId> ids_;
};

}  // namespace opdock::pt2
