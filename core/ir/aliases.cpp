#include <opdock/ir/aliases.hpp>
#include <opdock/ops.hpp>

#include <map>

namespace opdock::ir {
namespace {

/// Whether a `to` is recorded with another dtype than its operand's, and so copies.
bool converts(const Graph& graph, const Node& node, ValueId operand) {
  if (!node.op->name().starts_with("aten::to.")) return false;
  const std::optional<TensorMeta>& result = graph[node.results.front()].meta;
  return result && graph[operand].meta && result->dtype != graph[operand].meta->dtype;
}

/// ATen's signature for dropout does not say that it returns its input outside training.
Alias alias_of(const Node& node, size_t argument) {
  if (argument == 0 && node.op == &ops::aten::dropout) return Alias::kShared;
  return node.op->schema().arguments[argument].alias;
}

/// Whether the node names the strides of its first operand.
bool addresses_storage(const Node& node) {
  if (node.op == &ops::aten::as_strided) return true;
  if (node.op->name() != "aten::_assert_tensor_metadata") return false;
  const auto* strides = std::get_if<Value>(&node.operands[2]);
  return strides == nullptr || !strides->ref().is_none();
}

}  // namespace

Aliases::Aliases(const Graph& graph) : uses_(graph.values().size()) {
  std::map<const OpdockStorage*, ValueId> storages;
  for (const ValueInfo& value : graph.values()) {
    auto id = static_cast<ValueId>(bases_.size());
    if (value.held.ref().type() == Type::kTensor) {
      id = storages.try_emplace(value.held.tensor().abi().storage, id).first->second;
    }
    bases_.push_back(id);
  }
  for (const Node& node : graph.nodes()) {
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const Alias alias = alias_of(node, i);
      for (const ValueId id : values_of(node.operands[i])) {
        if (converts(graph, node, id)) continue;
        Uses& uses = uses_[index(base(id))];
        uses.addressed |= i == 0 && addresses_storage(node);
        uses.written |= alias == Alias::kWritten;
        uses.viewed |= alias == Alias::kShared;
        if (alias == Alias::kNone) continue;
        for (const ValueId result : node.results) bases_[index(result)] = base(id);
      }
    }
  }
}

}  // namespace opdock::ir
