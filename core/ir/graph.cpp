#include <opdock/fail.hpp>
#include <opdock/ir/graph.hpp>

namespace opdock::ir {

ValueId Graph::define(ValueInfo info) {
  if (info.name.empty()) info.name = std::to_string(values_.size());
  if (info.meta && info.meta->sizes.size() != info.meta->strides.size()) {
    fail("\"{}\" has {} sizes and {} strides", info.name, info.meta->sizes.size(),
         info.meta->strides.size());
  }
  values_.push_back(std::move(info));
  return static_cast<ValueId>(values_.size() - 1);
}

void Graph::require_defined(ValueId id) const {
  if (index(id) >= values_.size()) fail("the graph has no value number {}", index(id));
}

ValueId Graph::add_input(std::string name, std::optional<TensorMeta> meta) {
  return inputs_.emplace_back(define({std::move(name), std::move(meta), Origin::kInput}));
}

ValueId Graph::add_constant(std::string name, Value value) {
  std::optional<TensorMeta> meta;
  if (value.ref().type() == Type::kTensor) {
    const Tensor& tensor = value.tensor();
    meta = {tensor.dtype(),
            {tensor.sizes().begin(), tensor.sizes().end()},
            {tensor.strides().begin(), tensor.strides().end()},
            tensor.storage_offset()};
  }
  return define({std::move(name), std::move(meta), Origin::kConstant, std::move(value)});
}

Operand Graph::checked(const Argument& argument, std::optional<Operand> given) const {
  if (!given && !argument.has_default) fail("{} is missing", argument.name);
  Operand operand = given ? std::move(*given) : Value(argument.default_value);
  if (const auto* literal = std::get_if<Value>(&operand)) {
    Value owner;
    return Value(convert_argument(argument, literal->ref(), owner));
  }
  if (std::holds_alternative<ValueList>(operand) && argument.type != Type::kTensorList) {
    fail("{} must be {}, not a list of tensors", argument.name, name(argument.type));
  }
  for (const ValueId id : values_of(operand)) require_defined(id);
  return operand;
}

const Node& Graph::add_node(const Operator& op, std::vector<std::optional<Operand>> operands,
                            std::vector<ValueInfo> results) try {
  const Schema& schema = op.schema();
  if (operands.size() > schema.arguments.size() || results.size() > schema.results) {
    fail("{} arguments and {} results do not fit {}", operands.size(), results.size(),
         schema.signature);
  }
  operands.resize(schema.arguments.size());
  results.resize(schema.results);
  Node node{&op, {}, {}};
  for (size_t i = 0; i < operands.size(); ++i) {
    node.operands.push_back(checked(schema.arguments[i], std::move(operands[i])));
  }
  for (ValueInfo& result : results) {
    node.results.push_back(define({std::move(result.name), std::move(result.meta)}));
  }
  return nodes_.emplace_back(std::move(node));
} catch (Error& error) {
  error.blame(op.name());
  throw;
}

void Graph::add_output(ValueId id) {
  require_defined(id);
  outputs_.push_back(id);
}

std::vector<ValueId> values_of(const Operand& operand) {
  if (const auto* id = std::get_if<ValueId>(&operand)) return {*id};
  std::vector<ValueId> ids;
  if (const auto* list = std::get_if<ValueList>(&operand)) {
    for (const std::optional<ValueId>& item : *list) {
      if (item) ids.push_back(*item);
    }
  }
  return ids;
}

}  // namespace opdock::ir
