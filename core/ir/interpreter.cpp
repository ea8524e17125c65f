#include <opdock/call/output.hpp>
#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/ir/aliases.hpp>
#include <opdock/ir/interpreter.hpp>
#include <opdock/ops.hpp>

#include <algorithm>

#include "layout.hpp"

namespace opdock::ir {
namespace {

/// A node, with all that can be settled before a run.
struct Step {
  const Operator* op = nullptr;
  /// With literals and constants in place.
  std::vector<ValueRef> args;
  /// The arguments that each run fills in, by position.
  std::vector<std::pair<size_t, ValueId>> values;
  std::vector<std::pair<size_t, const ValueList*>> lists;
  size_t first_result = 0;
  std::vector<ValueId> restrided;
  std::vector<ValueId> freed;
};

struct Input {
  ValueId id;
  bool restrided;
  bool layout_matters;
  bool written;
};

Step make_step(const Graph& graph, const Aliases& aliases, const Node& node) {
  Step step;
  step.op = node.op;
  step.args.resize(node.operands.size());
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const Operand& operand = node.operands[i];
    if (const auto* literal = std::get_if<Value>(&operand)) {
      step.args[i] = literal->ref();
    } else if (const auto* list = std::get_if<ValueList>(&operand)) {
      step.lists.emplace_back(i, list);
    } else if (const ValueId id = std::get<ValueId>(operand);
               graph[id].origin == Origin::kConstant) {
      step.args[i] = graph[id].held.ref();
    } else {
      step.values.emplace_back(i, id);
    }
  }
  if (node.results.empty()) return step;
  step.first_result = index(node.results.front());
  for (const ValueId id : node.results) {
    if (aliases.base(id) == id && aliases.layout_matters(id) && graph[id].meta) {
      step.restrided.push_back(id);
    }
  }
  if (node.op == &ops::aten::view && !aliases.layout_matters(node.results.front())) {
    step.op = &ops::aten::reshape;
  }
  return step;
}

void check_input(const ValueInfo& input, const Tensor& given) {
  if (!given.defined()) fail("input \"{}\" is None; it must be a tensor", input.name);
  if (!input.meta) return;
  const bool same_sizes = given.sizes() == input.meta->sizes;
  if (same_sizes && given.dtype() == input.meta->dtype) return;
  fail("input \"{}\" is {}, and the model takes {}{}; {}", input.name, describe(given),
       input.meta->dtype, describe_list(input.meta->sizes),
       same_sizes ? "convert it to that dtype"
                  : "give it that shape, or export the model again with an example of this one");
}

}  // namespace

struct Interpreter::Program {
  Graph graph;
  std::vector<Input> inputs;
  std::vector<Step> steps;
  size_t most_listed = 0;  ///< tensors in the lists of one node

  explicit Program(Graph source) : graph(std::move(source)) {
    const Aliases aliases(graph);
    for (const ValueId id : graph.inputs()) {
      const std::optional<TensorMeta>& meta = graph[id].meta;
      const bool matters = aliases.layout_matters(id);
      // The strides of an expanded example could not hold other inputs.
      inputs.push_back({id, meta && (matters || is_dense(*meta)), matters, aliases.is_written(id)});
    }
    for (const Node& node : graph.nodes()) {
      size_t listed = 0;
      for (const auto& [position, list] :
           steps.emplace_back(make_step(graph, aliases, node)).lists) {
        listed += list->size();
      }
      most_listed = std::max(most_listed, listed);
    }
    plan_frees();
  }

  void plan_frees() {
    std::vector<bool> needed_later(graph.values().size());
    for (const ValueId id : graph.outputs()) needed_later[index(id)] = true;
    for (const Input& input : inputs) {
      if (input.written) needed_later[index(input.id)] = true;
    }
    for (size_t n = steps.size(); n-- > 0;) {
      const Node& node = graph.nodes()[n];
      std::vector<ValueId> touched = node.results;
      for (const Operand& operand : node.operands) {
        std::ranges::copy(values_of(operand), std::back_inserter(touched));
      }
      for (const ValueId id : touched) {
        if (needed_later[index(id)] || graph[id].origin == Origin::kConstant) continue;
        needed_later[index(id)] = true;
        steps[n].freed.push_back(id);
      }
    }
  }

  void check_inputs(TensorList given) const {
    if (given.size() != inputs.size()) {
      fail("the model takes {} inputs, and {} were given", inputs.size(), given.size());
    }
    for (size_t i = 0; i < given.size(); ++i) check_input(graph[inputs[i].id], given[i]);
    for (size_t i = 0; i < given.size(); ++i) {
      if (!inputs[i].written) continue;
      const std::string& name = graph[inputs[i].id].name;
      if (given[i].is_read_only()) {
        fail("the model writes to input \"{}\", which is read-only; clone it first", name);
      }
      for (size_t other = 0; other < given.size(); ++other) {
        if (other == i || !call::may_overlap(given[i], given[other])) continue;
        fail("the model writes to input \"{}\", which shares memory with \"{}\"; clone one of them",
             name, graph[inputs[other].id].name);
      }
    }
  }

  const Value& read(ValueId id, std::span<const Value> slots) const {
    return graph[id].origin == Origin::kConstant ? graph[id].held : slots[index(id)];
  }

  /// `listed` has room for every list, so that it never moves under the arguments.
  void execute(const Step& step, std::span<Value> slots, ValueRef* args,
               std::vector<Tensor>& listed) const {
    std::ranges::copy(step.args, args);
    for (const auto& [position, id] : step.values) args[position] = slots[index(id)].ref();
    for (const auto& [position, list] : step.lists) {
      args[position] = TensorList(listed.data() + listed.size(), list->size());
      for (const std::optional<ValueId>& item : *list) {
        listed.push_back(item ? read(*item, slots).tensor() : Tensor());
      }
    }
    step.op->call({args, step.args.size()}, slots.subspan(step.first_result));
    listed.clear();
    for (const ValueId id : step.restrided) {
      slots[index(id)] = with_layout(slots[index(id)].tensor(), *graph[id].meta, true);
    }
    for (const ValueId id : step.freed) slots[index(id)] = Value();
  }

  void execute_all(std::span<Value> slots) const {
    ValueRef args[kMaxArguments];
    std::vector<Tensor> listed;
    listed.reserve(most_listed);
    size_t n = 0;
    try {
      for (; n < steps.size(); ++n) execute(steps[n], slots, args, listed);
    } catch (const Error& error) {
      const Node& node = graph.nodes()[n];
      if (node.results.empty()) fail(error.code(), "node {}: {}", n, error.what());
      fail(error.code(), "node \"{}\": {}", graph[node.results.front()].name, error.what());
    }
  }
};

Interpreter::Interpreter(Graph graph) : program_(std::make_unique<Program>(std::move(graph))) {}
Interpreter::Interpreter(Interpreter&&) noexcept = default;
Interpreter& Interpreter::operator=(Interpreter&&) noexcept = default;
Interpreter::~Interpreter() = default;

const Graph& Interpreter::graph() const { return program_->graph; }

std::vector<Value> Interpreter::run(TensorList inputs) const {
  const Program& program = *program_;
  program.check_inputs(inputs);
  std::vector<Value> slots(program.graph.values().size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input& input = program.inputs[i];
    slots[index(input.id)] =
        input.restrided ? with_layout(inputs[i], *graph()[input.id].meta, input.layout_matters)
                        : inputs[i];
  }
  program.execute_all(slots);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!program.inputs[i].written) continue;
    const Tensor& used = slots[index(program.inputs[i].id)].tensor();
    if (!used.is_same(inputs[i])) copy_(inputs[i], used);
  }
  std::vector<Value> outputs;
  outputs.reserve(graph().outputs().size());
  for (const ValueId id : graph().outputs()) outputs.push_back(program.read(id, slots));
  return outputs;
}

}  // namespace opdock::ir
