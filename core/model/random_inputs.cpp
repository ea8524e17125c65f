#include <opdock/device.hpp>
#include <opdock/ir/aliases.hpp>
#include <opdock/model.hpp>
#include <opdock/ops.hpp>

#include <algorithm>

namespace opdock {
namespace {

/// For each base value that indexes a tensor, the least size of a dimension that it indexes.
class IndexBounds {
 public:
  explicit IndexBounds(const ir::Graph& graph) : graph_(graph), aliases_(graph) {
    for (const ir::Node& node : graph.nodes()) {
      const std::string_view op = node.op->name();
      if (op == "aten::embedding") {
        note(node, node.operands[1], 0);
      } else if (op == "aten::gather") {
        const auto* dim = std::get_if<Value>(&node.operands[1]);
        if (dim != nullptr) note(node, node.operands[2], dim->ref().integer());
      } else if (op == "aten::index.Tensor") {
        const auto* indices = std::get_if<ir::ValueList>(&node.operands[1]);
        for (int64_t d = 0; indices != nullptr && d < std::ssize(*indices); ++d) {
          if ((*indices)[d]) note(node, *(*indices)[d], d);
        }
      }
    }
  }

  int64_t of(ir::ValueId input) const {
    const auto found = bounds_.find(input);
    return found != bounds_.end() ? found->second : 2;
  }

 private:
  void note(const ir::Node& node, const ir::Operand& indices, int64_t dim) {
    const auto* table = std::get_if<ir::ValueId>(&node.operands.front());
    if (table == nullptr || !graph_[*table].meta) return;
    const std::vector<int64_t> sizes = ir::hints_of(graph_[*table].meta->sizes);
    if (dim < 0) dim += std::ssize(sizes);
    if (dim < 0 || dim >= std::ssize(sizes)) return;
    ir::for_each_value(indices, [&](ir::ValueId id) {
      int64_t& bound = bounds_.try_emplace(aliases_.base(id), sizes[dim]).first->second;
      bound = std::min(bound, sizes[dim]);
    });
  }

  const ir::Graph& graph_;
  ir::Aliases aliases_;
  std::map<ir::ValueId, int64_t> bounds_;
};

Tensor random_input(const Port& port, int64_t bound) {
  if (is_floating(port.dtype)) return randn(port.sizes, port.dtype);
  const int64_t most = INT64_MAX >> (64 - to_dlpack(port.dtype).bits);
  bound = port.dtype == kBool ? 2 : std::min(bound, most);
  return to(to(mul(rand(port.sizes, kFloat64), bound), kInt64), port.dtype);
}

}  // namespace

std::vector<Tensor> random_inputs(const Model& model) {
  const UseDevice on_host(kHost);  // a device may lack float64
  const IndexBounds bounds(model.graph());
  std::vector<Tensor> inputs;
  inputs.reserve(model.inputs().size());
  for (size_t i = 0; i < model.inputs().size(); ++i) {
    inputs.push_back(random_input(model.inputs()[i], bounds.of(model.graph().inputs()[i])));
  }
  return inputs;
}

}  // namespace opdock
