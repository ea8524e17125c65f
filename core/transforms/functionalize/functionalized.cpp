#include <opdock/agreement.hpp>
#include <opdock/autograd.hpp>
#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/functionalize.hpp>
#include <opdock/ir/aliases.hpp>
#include <opdock/ops.hpp>
#include <opdock/random.hpp>
#include <opdock/trace.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "functionalizer.hpp"
#include "histories.hpp"
#include "inverses.hpp"

namespace opdock {
namespace {

std::vector<ir::ValueId> written_constants(const ir::Graph& graph) {
  const ir::Aliases aliases(graph);
  std::vector<ir::ValueId> ids;
  for (const ir::ValueId id : graph.constants()) {
    if (graph[id].held.ref().type() == Type::kTensor && aliases.is_written(id)) ids.push_back(id);
  }
  return ids;
}

using StatePositions = std::unordered_map<const Storage*, size_t>;

/// One tensor for each storage that is written: the constant, or all of it if several differ.
std::vector<Tensor> state_of(const ir::Graph& graph) {
  std::vector<Tensor> state;
  StatePositions positions;
  for (const ir::ValueId id : written_constants(graph)) {
    const Tensor& tensor = graph[id].held.tensor();
    const size_t at = positions.try_emplace(&tensor.storage(), state.size()).first->second;
    if (at == state.size()) state.push_back(tensor);
    if (same_layout(state[at], tensor)) continue;
    const auto bytes = static_cast<int64_t>(tensor.storage().abi.bytes);
    state[at] = make_view(tensor, {bytes / element_size(tensor.dtype())}, 0);
  }
  return state;
}

ir::Graph make_pure(const ir::Interpreter& original, TensorList state,
                    std::vector<size_t>& updated) {
  const ir::Graph& graph = original.graph();
  const size_t count = graph.inputs().size();
  const std::vector<ir::ValueId> constants = written_constants(graph);
  StatePositions positions;
  for (size_t i = 0; i < state.size(); ++i) positions[&state[i].storage()] = i;
  ir::Graph widened = graph;
  for (const ir::ValueId id : constants) {
    const size_t at = positions.at(&graph[id].held.tensor().storage());
    if (count + at == widened.inputs().size())
      widened.add_input(graph[id].name, ir::meta_of(state[at]));
  }
  return trace_like(widened, [&](TensorList inputs) {
    Functionalizer functionalizer;
    for (const Tensor& input : inputs) functionalizer.add_input(input);
    for (const ir::ValueId id : constants) {
      const Tensor& captured = graph[id].held.tensor();
      functionalizer.add_state(captured, inputs[count + positions.at(&captured.storage())]);
    }
    std::vector<Tensor> outputs = original(inputs.first(count));
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!functionalizer.was_written(inputs[i])) continue;
      updated.push_back(i);
      outputs.push_back(inputs[i]);
    }
    for (Tensor& output : outputs) output = functionalizer.current(output);
    return outputs;
  });
}

ir::Graph with_copies(ir::Graph pure, const ir::Graph& original, std::span<const size_t> updated) {
  const ir::Aliases aliases(original);
  const std::span<const ir::ValueId> values = pure.outputs().last(updated.size());
  for (size_t i = 0; i < updated.size(); ++i) {
    const bool is_state = updated[i] >= original.inputs().size();
    const bool no_grad = is_state || !aliases.is_written_with_grad(original.inputs()[updated[i]]);
    ir::ValueInfo result;
    pure.add_call(ops::aten::copy_, {pure.inputs()[updated[i]], values[i], Value(ValueRef(false))},
                  {&result, 1}, no_grad);
  }
  return pure;
}

/// The first way in which `got` is not `wanted`, or nothing.
std::string difference(const Tensor& got, const Tensor& wanted, bool strides_too) {
  if (!got.defined() && !wanted.defined()) return {};
  // A kernel may round otherwise when it writes in place.
  const Agreement values = compare(
      got, wanted, got.defined() && is_half(got.dtype()) ? std::nullopt : std::optional(1e-6));
  if (!values.agrees || !strides_too || got.numel() == 0) return values.difference;
  for (int64_t d = 0; d < got.dim(); ++d) {
    if (got.size(d) == 1 || got.stride(d) == wanted.stride(d)) continue;
    return fmt::format("its strides are {}, and {} were expected", describe_list(got.strides()),
                       describe_list(wanted.strides()));
  }
  return {};
}

}  // namespace

Functionalized::Functionalized(ir::Graph original)
    : original_(std::move(original)),
      keeps_gradients_(!bends_a_history(original_.graph())),
      state_(state_of(original_.graph())),
      pure_(make_pure(original_, state_, updated_)),
      applied_(with_copies(pure_.graph(), original_.graph(), updated_)) {}

std::vector<Tensor> Functionalized::with_state(TensorList inputs) const {
  if (const size_t count = original_.graph().inputs().size(); inputs.size() != count) {
    fail("the graph takes {} inputs, and {} were given", count, inputs.size());
  }
  std::vector<Tensor> all(inputs.begin(), inputs.end());
  all.insert(all.end(), state_.begin(), state_.end());
  return all;
}

std::vector<Tensor> Functionalized::operator()(TensorList inputs) const {
  if (!keeps_gradients_ && is_grad_enabled() && needs_gradients(original_.graph(), inputs)) {
    fail(
        "the graph uses a tensor after detach_ or after a write that autograd does not record, so "
        "its pure form has other gradients; call it under NoGrad, or trace the gradient too");
  }
  std::vector<Tensor> outputs = applied_(with_state(inputs));
  outputs.resize(outputs.size() - updated_.size());
  return outputs;
}

std::vector<Tensor> Functionalized::check(TensorList inputs) const {
  const std::vector<Tensor> all = with_state(inputs);
  const auto name_of = [&](size_t input) { return graph()[graph().inputs()[input]].name; };
  std::vector<uint64_t> versions;
  versions.reserve(all.size());
  for (const Tensor& input : all) versions.push_back(input.defined() ? input.version() : 0);

  const std::vector<Tensor> pure = [&] {
    const ForkedRandom same_draws;
    return pure_(all);
  }();
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i].version() == versions[i]) continue;
    fail("an operator wrote to input \"{}\", and its schema does not say so; mark it with (a!)",
         name_of(i));
  }

  std::vector<Tensor> outputs = original_(inputs);
  const auto require = [](const std::string& what, const std::string& difference) {
    if (!difference.empty())
      fail("the pure graph differs from the original in {}: {}", what, difference);
  };
  for (size_t i = 0; i < outputs.size(); ++i) {
    require(fmt::format("output {}", i), difference(pure[i], outputs[i], true));
  }
  // The caller chose the strides of these.
  for (size_t i = 0; i < updated_.size(); ++i) {
    require(fmt::format("the new value of \"{}\"", name_of(updated_[i])),
            difference(pure[outputs.size() + i], all[updated_[i]], false));
  }
  return outputs;
}

}  // namespace opdock
