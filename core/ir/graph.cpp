#include <opdock/fail.hpp>
#include <opdock/ir/graph.hpp>
#include <opdock/shape_env.hpp>

#include <algorithm>

namespace opdock::ir {
namespace {

bool gives_list(const Schema& schema, size_t position) {
  return !schema.other_results.empty() && schema.other_results[position].type == Type::kTensorList;
}

}  // namespace

TensorMeta meta_of(const Tensor& tensor) {
  const SymIntList sizes = tensor.sym_sizes();
  const SymIntList strides = tensor.sym_strides();
  return {tensor.dtype(),
          {sizes.begin(), sizes.end()},
          {strides.begin(), strides.end()},
          tensor.sym_storage_offset(),
          tensor.is_wrapped_number(),
          tensor.device()};
}

bool is_symbolic(const TensorMeta& meta) {
  return SymIntList(meta.sizes).is_symbolic() || SymIntList(meta.strides).is_symbolic() ||
         meta.offset.is_symbolic();
}

std::vector<int64_t> hints_of(SymIntList sizes) {
  std::vector<int64_t> hints(sizes.size());
  std::ranges::transform(sizes, hints.begin(), &SymInt::hint);
  return hints;
}

ValueId Graph::define(ValueInfo&& info) {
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
  if (value.ref().type() == Type::kTensor) meta = meta_of(value.tensor());
  return add_constant({.name = std::move(name), .meta = std::move(meta), .held = std::move(value)});
}

ValueId Graph::add_constant(ValueInfo constant) {
  if (const ValueRef held = constant.held.ref(); held.type() == Type::kSymInt) {
    other_envs_.push_back(ShapeEnv::of(held.sym_int()).shared_from_this());
  }
  constant.origin = Origin::kConstant;
  return constants_.emplace_back(define(std::move(constant)));
}

Operand Graph::checked(const Argument& argument, std::optional<Operand> given) const {
  if (!given && !argument.has_default) fail("{} is missing", argument.name);
  Operand operand = given ? std::move(*given) : Value(argument.default_value);
  if (const auto* literal = std::get_if<Value>(&operand)) {
    if (literal->ref().is_symbolic()) {
      fail("{} is symbolic; compute it with nodes, and pass their values", argument.name);
    }
    Value owner;
    return Value(convert_argument(argument, literal->ref(), owner));
  }
  if (std::holds_alternative<ValueList>(operand) && argument.type != Type::kTensorList) {
    fail("{} must be {}, not a list of tensors", argument.name, name(argument.type));
  }
  if (std::holds_alternative<SizeList>(operand) && argument.type != Type::kIntList) {
    fail("{} must be {}, not a list of ints", argument.name, name(argument.type));
  }
  for_each_value(operand, [&](ValueId id) { require_defined(id); });
  return operand;
}

const Node& Graph::add_node(const Operator& op, std::vector<std::optional<Operand>> operands,
                            std::vector<ValueInfo> results, std::string module_path) try {
  const Schema& schema = op.schema();
  if (operands.size() > schema.arguments.size() || results.size() > schema.results) {
    fail("{} arguments and {} results do not fit {}", operands.size(), results.size(),
         schema.signature);
  }
  operands.resize(schema.arguments.size());
  results.resize(schema.results);
  std::vector<Operand> complete;
  complete.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    complete.push_back(checked(schema.arguments[i], std::move(operands[i])));
  }
  for (ValueInfo& result : results) result = {std::move(result.name), std::move(result.meta)};
  add_call(op, std::move(complete), results);
  nodes_.back().module_path = std::move(module_path);
  return nodes_.back();
} catch (Error& error) {
  error.blame(op.name());
  throw;
}

const Node& Graph::add_call(const Operator& op, std::vector<Operand> operands,
                            std::span<ValueInfo> results, bool no_grad) {
  Node node{&op, std::move(operands), {}, no_grad};
  node.results.reserve(results.size());
  for (ValueInfo& result : results) node.results.push_back(define(std::move(result)));
  return nodes_.emplace_back(std::move(node));
}

void Graph::add_output(ValueId id) {
  require_defined(id);
  outputs_.push_back(id);
}

std::span<const ValueId> Graph::items(const Node& node, size_t position) const {
  const Schema& schema = node.op->schema();
  const auto count = [&](size_t result) -> size_t {
    const std::optional<Scalar>& number = (*this)[node.results[result]].number;
    return gives_list(schema, result) && number ? static_cast<size_t>(number->to_int()) : 0;
  };
  size_t first = schema.results;
  for (size_t i = 0; i < position; ++i) first += count(i);
  return std::span(node.results).subspan(first, count(position));
}

}  // namespace opdock::ir
