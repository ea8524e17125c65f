// A program as a list of operator calls. Importers and tracers build it.
#pragma once

#include <opdock/operator.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace opdock {
class ShapeEnv;
}

namespace opdock::ir {

/// Numbers a graph's values from 0, in the order of their definitions.
enum class ValueId : uint32_t {};

constexpr size_t index(ValueId id) { return static_cast<size_t>(id); }

/// What a tensor looked like when the graph was recorded, in the graph's symbols.
struct TensorMeta {
  DType dtype = kFloat32;
  std::vector<SymInt> sizes = {};
  std::vector<SymInt> strides = {};
  SymInt offset = 0;
  bool wrapped_number = false;
  Device device = kHost;
};

OPDOCK_API TensorMeta meta_of(const Tensor& tensor);

/// Whether a size, a stride or the offset is an expression.
OPDOCK_API bool is_symbolic(const TensorMeta& meta);

/// The values in the example.
OPDOCK_API std::vector<int64_t> hints_of(SymIntList sizes);

enum class Origin : uint8_t { kInput, kConstant, kNode };

struct ValueInfo {
  std::string name = {};
  std::optional<TensorMeta> meta = {};
  Origin origin = Origin::kNode;
  /// For kConstant, the value. A tensor here that nodes write to is the graph's state. If it has
  /// the symbolic sizes of another trace, `meta` or `number` gives them this graph's symbols.
  Value held = {};
  /// What a number was, or how many tensors a list had. The nodes after it may depend on that, so a
  /// replay must get the same.
  std::optional<Scalar> number = {};
};

/// An empty item is None.
using ValueList = std::vector<std::optional<ValueId>>;

/// A list of ints, some of which are values.
using SizeList = std::vector<std::variant<int64_t, ValueId>>;

/// An argument: a literal, a value of the graph, or a list that holds values. A value that is an
/// int also serves for a Scalar, and for a tensor as a wrapped number.
using Operand = std::variant<Value, ValueId, ValueList, SizeList>;

struct Node {
  const Operator* op;
  /// One for each argument of the schema. Literals have exactly the schema's type.
  std::vector<Operand> operands;
  /// Consecutive: one for each result of the schema, and then the tensors of those that are lists.
  std::vector<ValueId> results;
  /// It was called with gradients off, and is replayed so.
  bool no_grad = false;
  /// The path of the innermost module that made the call, such as "layer2.0.conv1". Empty for the
  /// outermost module, and where there are none.
  std::string module_path = {};
};

/// Nodes run in order, and may write to their operands and through views of them. A value is
/// defined once, before its uses.
class OPDOCK_API Graph {
 public:
  ValueId add_input(std::string name, std::optional<TensorMeta> meta = {});
  ValueId add_constant(std::string name, Value value);
  /// With the given `meta` or `number`.
  ValueId add_constant(ValueInfo constant);

  /// Appends a call, and returns it until the next change to the graph. Operands come in the
  /// schema's order. Empty ones, and missing ones at the end, take their defaults. `results` gives
  /// names and metadata to as many results as it has. Throws if the call does not fit the schema.
  const Node& add_node(const Operator& op, std::vector<std::optional<Operand>> operands,
                       std::vector<ValueInfo> results = {}, std::string module_path = {});
  /// The same with no checks, for a call that has run. It moves from `results`.
  const Node& add_call(const Operator& op, std::vector<Operand> operands,
                       std::span<ValueInfo> results, bool no_grad = false);

  void add_output(ValueId id);

  /// Each symbol must be a size of an input or of a constant, or the `number` of a constant. The
  /// ranges and the guards are the conditions under which the graph is right.
  void set_shape_env(std::shared_ptr<const ShapeEnv> env) { shape_env_ = std::move(env); }
  /// Null if the graph has no symbols.
  const ShapeEnv* shape_env() const { return shape_env_.get(); }

  /// Says that the graph stands for a function, which a replay must agree with at any strides. An
  /// exported program stands for itself, at its example's.
  void set_traced() { traced_ = true; }
  bool is_traced() const { return traced_; }

  std::span<const ValueInfo> values() const { return values_; }
  const ValueInfo& operator[](ValueId id) const { return values_[index(id)]; }
  std::span<const Node> nodes() const { return nodes_; }
  std::span<const ValueId> inputs() const { return inputs_; }
  std::span<const ValueId> constants() const { return constants_; }
  std::span<const ValueId> outputs() const { return outputs_; }

  /// The tensors of the node's result at `position`. None, unless that is a list.
  std::span<const ValueId> items(const Node& node, size_t position) const;

 private:
  ValueId define(ValueInfo&& info);
  void require_defined(ValueId id) const;
  Operand checked(const Argument& argument, std::optional<Operand> given) const;

  std::vector<ValueInfo> values_;
  std::vector<Node> nodes_;
  std::vector<ValueId> inputs_;
  std::vector<ValueId> constants_;
  std::vector<ValueId> outputs_;
  bool traced_ = false;
  std::shared_ptr<const ShapeEnv> shape_env_;
  /// The owners of the symbolic sizes that constants hold.
  std::vector<std::shared_ptr<const ShapeEnv>> other_envs_;
};

/// Calls `visit(ValueId)` with each value that an operand reads.
template <class Visit>
void for_each_value(const Operand& operand, const Visit& visit) {
  if (const auto* id = std::get_if<ValueId>(&operand)) {
    visit(*id);
  } else if (const auto* tensors = std::get_if<ValueList>(&operand)) {
    for (const std::optional<ValueId>& item : *tensors) {
      if (item) visit(*item);
    }
  } else if (const auto* sizes = std::get_if<SizeList>(&operand)) {
    for (const auto& item : *sizes) {
      if (const auto* size = std::get_if<ValueId>(&item)) visit(*size);
    }
  }
}

}  // namespace opdock::ir
