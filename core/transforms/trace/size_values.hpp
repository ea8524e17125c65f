#pragma once

#include <opdock/ir/graph.hpp>
#include <opdock/shape_env.hpp>

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace opdock::tracing {

/// A trace's symbols, and the values of its graph that compute symbolic sizes. A size gets its
/// nodes when an operator first takes it, so arithmetic that only decided something leaves none.
class SizeValues {
 public:
  explicit SizeValues(ir::Graph& graph) : graph_(graph) {}

  /// Whether it is symbolic, and not in this trace's symbols.
  bool is_foreign(SymInt size) const {
    return size.is_symbolic() && (env_ == nullptr || !env_->owns(size));
  }

  /// The symbol of this name, which is new if there is none. An empty name asks for a new one.
  SymInt symbol(int64_t example, SizeRange range = {.least = 1}, const std::string& name = {});
  /// A symbol that stands for a foreign size, so that guards on it stay in this trace. Any other
  /// size comes back as it is.
  SymInt adopt(SymInt size);
  /// The same for a size that no tensor brings. It becomes a constant, which a replay checks.
  SymInt capture(SymInt size);
  /// Says that a replay can read the symbols among this value's sizes from it.
  void add_source(ir::ValueId tensor);

  /// Notes how the program computed a size.
  void note(const SymTerm& term, SymInt result);
  /// The value of one of this trace's symbolic sizes.
  ir::ValueId value_of(SymInt size) { return build(size, true); }

 private:
  struct Known {
    std::optional<ir::ValueId> value;
    /// For a symbol, the tensor and the dimension that have it.
    std::optional<std::pair<ir::ValueId, int64_t>> source;
    /// Its operands were known before it, so following terms comes to an end.
    std::optional<SymTerm> term;
    int depth = 0;
  };

  std::string unused_name(const std::string& wanted) const;
  ir::ValueId build(SymInt size, bool as_computed);
  ir::ValueId add_node(const Operator& op, ir::Operand a, ir::Operand b, SymInt result);

  ir::Graph& graph_;
  std::shared_ptr<ShapeEnv> env_;
  std::map<std::string, SymInt> symbols_;
  /// These are by the bits of a size.
  std::unordered_map<int64_t, Known> known_;
  std::unordered_map<int64_t, SymInt> adopted_;
  std::unordered_set<int64_t> captured_;
};

}  // namespace opdock::tracing
