// A program as a list of operator calls. Importers and tracers build it.
#pragma once

#include <opdock/operator.hpp>

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace opdock::ir {

/// Numbers a graph's values from 0, in the order of their definitions.
enum class ValueId : uint32_t {};

constexpr size_t index(ValueId id) { return static_cast<size_t>(id); }

/// What a tensor looked like when the graph was recorded.
struct TensorMeta {
  DType dtype = kFloat32;
  std::vector<int64_t> sizes = {};
  std::vector<int64_t> strides = {};
  int64_t offset = 0;
};

enum class Origin : uint8_t { kInput, kConstant, kNode };

struct ValueInfo {
  std::string name = {};
  std::optional<TensorMeta> meta = {};
  Origin origin = Origin::kNode;
  /// For kConstant, the value. A tensor here that nodes write to is the graph's state.
  Value held = {};
};

/// An empty item is None.
using ValueList = std::vector<std::optional<ValueId>>;

/// An argument: a literal, a value of the graph, or a list of values.
using Operand = std::variant<Value, ValueId, ValueList>;

struct Node {
  const Operator* op;
  /// One for each argument of the schema. Literals have exactly the schema's type.
  std::vector<Operand> operands;
  /// Consecutive, and one for each result of the schema.
  std::vector<ValueId> results;
};

/// Nodes run in order, and may write to their operands and through views of them. A value is
/// defined once, before its uses.
class OPDOCK_API Graph {
 public:
  ValueId add_input(std::string name, std::optional<TensorMeta> meta = {});
  ValueId add_constant(std::string name, Value value);

  /// Appends a call, and returns it until the next change to the graph. Operands come in the
  /// schema's order. Empty ones, and missing ones at the end, take their defaults. `results` gives
  /// names and metadata to as many results as it has. Throws if the call does not fit the schema.
  const Node& add_node(const Operator& op, std::vector<std::optional<Operand>> operands,
                       std::vector<ValueInfo> results = {});

  void add_output(ValueId id);

  std::span<const ValueInfo> values() const { return values_; }
  const ValueInfo& operator[](ValueId id) const { return values_[index(id)]; }
  std::span<const Node> nodes() const { return nodes_; }
  std::span<const ValueId> inputs() const { return inputs_; }
  std::span<const ValueId> outputs() const { return outputs_; }

 private:
  ValueId define(ValueInfo info);
  void require_defined(ValueId id) const;
  Operand checked(const Argument& argument, std::optional<Operand> given) const;

  std::vector<ValueInfo> values_;
  std::vector<Node> nodes_;
  std::vector<ValueId> inputs_;
  std::vector<ValueId> outputs_;
};

/// The values that an operand reads.
OPDOCK_API std::vector<ValueId> values_of(const Operand& operand);

/// One line for each input, constant and node. Arguments that have their defaults are left out.
OPDOCK_API std::string to_text(const Graph& graph);

}  // namespace opdock::ir
