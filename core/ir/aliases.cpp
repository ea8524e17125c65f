#include <opdock/ir/aliases.hpp>
#include <opdock/ir/size_operators.hpp>
#include <opdock/ops.hpp>

#include <algorithm>
#include <map>
#include <ranges>

namespace opdock::ir {
namespace {

/// Whether a `to` is recorded with another dtype than its operand's, and so copies.
bool converts(const Graph& graph, const Node& node, ValueId operand) {
  if (!node.op->name().starts_with("aten::to.")) return false;
  const std::optional<TensorMeta>& result = graph[node.results.front()].meta;
  return result && graph[operand].meta && result->dtype != graph[operand].meta->dtype;
}

/// Whether the node's results may share the memory of its operand at `position`.
bool shares(const Node& node, size_t position) {
  const Schema& schema = node.op->schema();
  // With several results, each may share another argument.
  return std::cmp_equal(schema.aliased, position) ||
         (schema.aliased >= 0 && schema.results > 1 &&
          schema.arguments[position].alias != Alias::kNone);
}

/// Whether the node names the strides of its first operand.
bool addresses_storage(const Node& node) {
  if (node.op->name().starts_with("aten::as_strided")) return true;
  if (node.op->name() != "aten::_assert_tensor_metadata") return false;
  const auto* strides = std::get_if<Value>(&node.operands[2]);
  return strides == nullptr || !strides->ref().is_none();
}

/// For a node that shares memory: whether the program might have copied for other strides.
/// `reshape` leaves a `view` in a trace, and `contiguous` an `alias`.
bool might_have_copied(const Node& node) {
  return node.op->schema().kind != OpKind::kView || node.op == &ops::aten::view ||
         node.op == &ops::aten::alias;
}

/// For an operator whose last argument is a memory format.
bool names_format(const Node& node) {
  const auto* format = std::get_if<Value>(&node.operands.back());
  return format == nullptr || !format->ref().is_none();
}

}  // namespace

bool writes(const Node& node, size_t position) {
  const Argument& argument = node.op->schema().arguments[position];
  if (argument.written_if < 0) return argument.alias == Alias::kWritten;
  const auto* flag = std::get_if<Value>(&node.operands[static_cast<size_t>(argument.written_if)]);
  return flag == nullptr || flag->ref().flag();
}

Aliases::Aliases(const Graph& graph) : bases_(graph.values().size()), uses_(bases_.size()) {
  for (size_t i = 0; i < bases_.size(); ++i) bases_[i] = static_cast<ValueId>(i);
  std::map<const OpdockStorage*, ValueId> storages;
  for (const ValueId id : graph.constants()) {
    if (graph[id].held.ref().type() != Type::kTensor) continue;
    join(id, storages.try_emplace(graph[id].held.tensor().abi().storage, id).first->second);
  }
  for (const Node& node : graph.nodes()) link(graph, node);
  for (ValueId& earlier : bases_) earlier = base(earlier);
  for (const Node& node : graph.nodes()) note_uses(graph, node);
  for (const Node& node : std::views::reverse(graph.nodes())) note_layout_sources(node);
}

// Until all nodes are linked, `bases_` leads from a value to its base in several steps.
void Aliases::join(ValueId a, ValueId b) {
  while (base(a) != a) a = base(a);
  while (base(b) != b) b = base(b);
  bases_[index(std::max(a, b))] = std::min(a, b);
}

void Aliases::link(const Graph& graph, const Node& node) {
  for (size_t i = 0; i < node.operands.size(); ++i) {
    if (!shares(node, i)) continue;
    for_each_value(node.operands[i], [&](ValueId id) {
      if (converts(graph, node, id)) return;
      for (const ValueId result : node.results) join(id, result);
    });
  }
}

// `contiguous`, `reshape` and `to` make this kind of copy for some strides only.
bool Aliases::forces_format(const Node& node) const {
  if (node.op == &ops::aten::clone || node.op == &ops::aten::_to_copy) return names_format(node);
  return node.op == &ops::aten::copy_ && uses_[index(base(node.results.front()))].blank;
}

void Aliases::note_uses(const Graph& graph, const Node& node) {
  const bool copies = forces_format(node);
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const bool written = writes(node, i);
    for_each_value(node.operands[i], [&](ValueId id) {
      if (converts(graph, node, id)) return;
      Uses& uses = uses_[index(base(id))];
      uses.layout_matters |= (i == 0 && addresses_storage(node)) || (written && uses.viewed);
      uses.steers_writes |= written && (uses.viewed || uses.copied);
      layout_matters_ |= uses.layout_matters || uses.steers_writes;
      uses.written |= written;
      uses.written_with_grad |= written && !node.no_grad;
      uses.viewed |= !written && shares(node, i) && might_have_copied(node);
      uses.copied |= copies;
    });
  }
  if (node.results.empty()) return;
  Uses& result = uses_[index(base(node.results.front()))];
  result.copied |= copies;
  result.blank = node.op == &ops::aten::empty_like && names_format(node);
}

// A new tensor may take its layout from any operand.
void Aliases::note_layout_sources(const Node& node) {
  const bool steers =
      std::ranges::any_of(node.results, [&](ValueId id) { return steers_writes(id); });
  if (!steers || node.op->schema().variant_of != nullptr || is_size_operator(*node.op)) return;
  for (const Operand& operand : node.operands) {
    for_each_value(operand, [&](ValueId id) { uses_[index(base(id))].steers_writes = true; });
  }
}

}  // namespace opdock::ir
