#include <opdock/dependencies.hpp>
#include <opdock/derivative.hpp>
#include <opdock/ir/graph.hpp>
#include <opdock/ir/size_operators.hpp>
#include <opdock/ops.hpp>

#include <algorithm>
#include <set>

namespace opdock {

bool only_moves_data(const Operator& op) {
  const Schema& schema = plain_operator(op).schema();
  if (schema.kind == OpKind::kView || &schema == &ops::aten::copy.schema()) return true;
  // Nothing is known of what a Library's operator calls.
  return op.is_generated() && schema.kernel_signature.empty() &&
         std::ranges::all_of(schema.uses,
                             [](const Operator* used) { return only_moves_data(*used); });
}

std::vector<const Operator*> operators_of(const Model& model) {
  std::vector<const Operator*> found;
  for (const ir::Node& node : model.graph().nodes()) {
    if (!ir::is_size_operator(*node.op) && std::ranges::count(found, node.op) == 0) {
      found.push_back(node.op);
    }
  }
  return found;
}

std::vector<const Operator*> reachable_operators(ListRef<const Operator*> roots, bool derivatives) {
  std::vector<const Operator*> waiting(roots.begin(), roots.end());
  const auto reach = [&](ListRef<const Operator*> more) {
    waiting.insert(waiting.end(), more.begin(), more.end());
  };
  std::vector<const Operator*> all = all_operators();
  for (const Operator* op : all) {
    if (only_moves_data(*op)) waiting.push_back(op);
  }
  // They stand in for `copy` on a device that takes only contiguous buffers.
  reach({&ops::aten::gather, &ops::aten::scatter_src});
  // Autograd adds the gradients of a tensor, and sums them down to its sizes.
  if (derivatives) reach({&ops::aten::add_Tensor, &ops::aten::sum_dim_IntList});

  std::set<const Operator*> reached;
  while (!waiting.empty()) {
    const Operator& op = plain_operator(*waiting.back());
    waiting.pop_back();
    if (!reached.insert(&op).second) continue;
    reach(op.schema().uses);
    const Derivative* derivative = derivatives ? find_derivative(op) : nullptr;
    if (derivative != nullptr) reach(derivative->uses);
  }
  std::erase_if(all, [&](const Operator* op) { return !reached.contains(op); });
  return all;
}

}  // namespace opdock
