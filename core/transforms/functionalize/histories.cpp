#include "histories.hpp"

#include <opdock/autograd.hpp>
#include <opdock/ir/aliases.hpp>
#include <opdock/ops.hpp>

#include <algorithm>

namespace opdock {

bool bends_a_history(const ir::Graph& graph) {
  const ir::Aliases aliases(graph);
  const auto base = [&](ir::ValueId id) { return index(aliases.base(id)); };
  // The first two go by base.
  std::vector<bool> varies(graph.values().size());
  std::vector<bool> bent(varies.size());
  std::vector<bool> detached(varies.size());
  for (size_t i = 0; i < varies.size(); ++i) {
    const ir::ValueInfo& value = graph.values()[i];
    varies[i] = value.origin != ir::Origin::kNode && value.meta && is_floating(value.meta->dtype);
  }
  bool found = false;
  for (const ir::Node& node : graph.nodes()) {
    bool records = false;
    bool detaches = node.op == &ops::aten::detach;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      ir::for_each_value(node.operands[i], [&](ir::ValueId id) {
        const bool seen = !node.no_grad && !detached[index(id)] && node.op != &ops::aten::detach;
        records |= seen && varies[base(id)];
        found |= seen && bent[base(id)];
        detaches |= std::cmp_equal(node.op->schema().aliased, i) && detached[index(id)];
        if (ir::writes(node, i) && varies[base(id)] && (!seen || node.op == &ops::aten::detach_)) {
          bent[base(id)] = true;
        }
      });
    }
    for (const ir::ValueId id : node.results) {
      detached[index(id)] = detaches;
      if (records) varies[base(id)] = true;
    }
  }
  return found || std::ranges::any_of(graph.outputs(), [&](ir::ValueId id) {
           return bent[base(id)] && !detached[index(id)];
         });
}

bool needs_gradients(const ir::Graph& graph, TensorList inputs) {
  return std::ranges::any_of(inputs, requires_grad) ||
         std::ranges::any_of(graph.constants(), [&](ir::ValueId id) {
           const ValueRef held = graph[id].held.ref();
           return held.type() == Type::kTensor && requires_grad(held.tensor());
         });
}

}  // namespace opdock
