#include <opdock/device.hpp>
#include <opdock/fail.hpp>
#include <opdock/ir/interpreter.hpp>
#include <opdock/ir/layout.hpp>
#include <opdock/ir/printer.hpp>
#include <opdock/ir/size_operators.hpp>
#include <opdock/ops.hpp>
#include <opdock/thread_state.hpp>

#include <algorithm>

#include "admission.hpp"

namespace opdock::ir {
namespace {

/// A node, with all that can be settled before a run.
struct Step {
  const Node* node = nullptr;
  const Operator* op = nullptr;
  /// With the literals in place.
  std::vector<ValueRef> args;
  /// The positions of the arguments that each run fills in.
  std::vector<size_t> filled;
  bool checks_results = false;  ///< some are numbers or lists
  /// Where it made its result, if that was not the inputs' device, which a run may change.
  std::optional<Device> elsewhere;
  std::vector<ValueId> restrided;
  std::vector<ValueId> freed;
};

/// That of the first input that is on one.
Device recorded_device(const Graph& graph) {
  for (const ValueId id : graph.inputs()) {
    const std::optional<TensorMeta>& meta = graph[id].meta;
    if (meta && !meta->device.is_host()) return meta->device;
  }
  return kHost;
}

/// Where a run's factories put their tensors.
Device device_for(TensorList inputs) {
  for (const Tensor& input : inputs) {
    if (!input.is_on_host()) return input.device();
  }
  return inputs.empty() ? thread_state.device : kHost;
}

Step make_step(const Graph& graph, const Aliases& aliases, const Node& node, Device home) {
  Step step;
  step.node = &node;
  step.op = node.op;
  step.args.resize(node.operands.size());
  for (size_t i = 0; i < node.operands.size(); ++i) {
    if (const auto* literal = std::get_if<Value>(&node.operands[i])) {
      step.args[i] = literal->ref();
    } else {
      step.filled.push_back(i);
    }
  }
  step.checks_results = !node.op->schema().other_results.empty() && !is_size_operator(*node.op);
  for (const ValueId id : node.results) {
    const std::optional<TensorMeta>& meta = graph[id].meta;
    if (meta && meta->device != home) step.elsewhere = meta->device;
    if (aliases.base(id) == id && aliases.layout_matters(id) && meta) {
      step.restrided.push_back(id);
    }
  }
  if (node.op == &ops::aten::view && !aliases.layout_matters(node.results.front())) {
    step.op = &ops::aten::reshape;
  }
  return step;
}

template <class List>
size_t items_in(const Node& node) {
  size_t count = 0;
  for (const Operand& operand : node.operands) {
    if (const auto* list = std::get_if<List>(&operand)) count += list->size();
  }
  return count;
}

/// The values of one run.
class Frame {
 public:
  Frame(const Graph& graph, Bindings bindings, size_t most_tensors, size_t most_sizes)
      : graph_(graph), bindings_(std::move(bindings)), slots_(graph.values().size()) {
    // With room for every list of a node, these never move under the arguments.
    tensors_.reserve(most_tensors);
    sizes_.reserve(most_sizes);
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { thread_state.no_grad = no_grad_; }

  Value& slot(ValueId id) { return slots_[index(id)]; }

  /// A constant has a slot only if it is a source.
  ValueRef read(ValueId id) const {
    const ValueRef value = slots_[index(id)].ref();
    return value.is_none() ? graph_[id].held.ref() : value;
  }

  void restride(ValueId id, bool exact) {
    const TensorMeta& meta = *graph_[id].meta;
    const Tensor& tensor = slot(id).tensor();
    slot(id) = is_symbolic(meta) ? with_layout(tensor, bindings_(meta), exact)
                                 : with_layout(tensor, meta, exact);
  }

  void set_no_grad(bool no_grad) const { thread_state.no_grad = no_grad_ || no_grad; }

  void execute(const Step& step) {
    const Node& node = *step.node;
    std::ranges::copy(step.args, args_);
    for (const size_t position : step.filled) args_[position] = argument(node.operands[position]);
    set_no_grad(node.no_grad);
    const size_t first = node.results.empty() ? 0 : index(node.results.front());
    const UseDevice there(step.elsewhere.value_or(thread_state.device));
    step.op->call({args_, step.args.size()}, std::span(slots_).subspan(first));
    tensors_.clear();
    sizes_.clear();
    if (step.checks_results) check_results(node);
    for (const ValueId id : step.restrided) restride(id, true);
    for (const ValueId id : step.freed) slot(id) = Value();
  }

 private:
  ValueRef argument(const Operand& operand) {
    if (const auto* id = std::get_if<ValueId>(&operand)) return read(*id);
    if (const auto* list = std::get_if<ValueList>(&operand)) {
      for (const std::optional<ValueId>& item : *list) {
        tensors_.push_back(item ? as_tensor(read(*item)) : Tensor());
      }
      return TensorList(tensors_).last(list->size());
    }
    const auto& list = std::get<SizeList>(operand);
    for (const auto& item : list) {
      const auto* id = std::get_if<ValueId>(&item);
      sizes_.push_back(id != nullptr ? as_size(read(*id)) : std::get<int64_t>(item));
    }
    return SymIntList(sizes_).last(list.size());
  }

  static Tensor as_tensor(const ValueRef& item) {
    if (item.is_number()) return wrap(item.scalar());
    return item.is_none() ? Tensor() : Value(item).take_tensor();
  }

  static SymInt as_size(const ValueRef& item) {
    if (item.type() != Type::kInt && item.type() != Type::kSymInt) {
      fail("an item of a list of ints is {}", name(item.type()));
    }
    return item.sym_int();
  }

  bool is_as_recorded(const Scalar& got, const Scalar& recorded) const {
    if (!recorded.is_floating()) return got.sym_int() == bindings_(recorded.sym_int());
    // By their bits, so that NaN is the same as itself.
    return std::bit_cast<uint64_t>(got.to_double()) ==
           std::bit_cast<uint64_t>(recorded.to_double());
  }

  /// It also gives the tensors of lists their own slots.
  void check_results(const Node& node) {
    for (size_t i = 0; i < node.op->schema().results; ++i) {
      const std::optional<Scalar>& recorded = graph_[node.results[i]].number;
      if (!recorded) continue;
      const ValueRef result = read(node.results[i]);
      const bool is_list = result.type() == Type::kTensorList;
      const Scalar got = is_list ? Scalar(result.tensors().size()) : result.scalar();
      if (!is_as_recorded(got, *recorded)) {
        fail("{} gave {}{}, but the graph holds only for {}; trace it again with these inputs",
             node.op->name(), literal_text(got), is_list ? " tensors" : "",
             literal_text(*recorded));
      }
      const std::span<const ValueId> items = graph_.items(node, i);
      for (size_t item = 0; item < items.size(); ++item) slot(items[item]) = result.tensors()[item];
    }
  }

  const Graph& graph_;
  Bindings bindings_;
  std::vector<Value> slots_;
  std::vector<Tensor> tensors_;
  std::vector<SymInt> sizes_;
  ValueRef args_[kMaxArguments];
  bool no_grad_ = thread_state.no_grad;
};

}  // namespace

struct Interpreter::Program {
  Graph graph;
  Aliases aliases;
  Admission admission;
  std::vector<Step> steps;
  size_t most_tensors = 0;  ///< in the lists of one node
  size_t most_sizes = 0;

  Program(Graph source, std::string_view noun)
      : graph(std::move(source)), aliases(graph), admission(graph, aliases, noun) {
    steps.reserve(graph.nodes().size());
    const Device home = recorded_device(graph);
    for (const Node& node : graph.nodes()) {
      steps.push_back(make_step(graph, aliases, node, home));
      most_tensors = std::max(most_tensors, items_in<ValueList>(node));
      most_sizes = std::max(most_sizes, items_in<SizeList>(node));
    }
    plan_frees();
  }

  void plan_frees() {
    std::vector<bool> needed_later(graph.values().size());
    for (const ValueId id : graph.outputs()) needed_later[index(id)] = true;
    for (const ValueId id : graph.constants()) needed_later[index(id)] = true;
    for (const Admission::Source& source : admission.sources()) {
      if (source.written) needed_later[index(source.id)] = true;
    }
    for (size_t n = steps.size(); n-- > 0;) {
      const auto touch = [&](ValueId id) {
        if (!needed_later[index(id)]) steps[n].freed.push_back(id);
        needed_later[index(id)] = true;
      };
      std::ranges::for_each(steps[n].node->results, touch);
      for (const Operand& operand : steps[n].node->operands) for_each_value(operand, touch);
    }
  }

  void execute_all(Frame& frame, const Observer& observer) const {
    size_t n = 0;
    try {
      for (; n < steps.size(); ++n) {
        if (observer) observer(*steps[n].node);
        frame.execute(steps[n]);
      }
    } catch (const Error& error) {
      const Node& node = graph.nodes()[n];
      if (node.results.empty()) fail(error.code(), "node {}: {}", n, error.what());
      fail(error.code(), "node \"{}\": {}", graph[node.results.front()].name, error.what());
    }
  }

  std::vector<Value> run(TensorList inputs, const Observer& observer) const {
    Frame frame(graph, admission.admit(inputs), most_tensors, most_sizes);
    const UseDevice there(device_for(inputs));
    const std::span<const Admission::Source> sources = admission.sources();
    for (size_t i = 0; i < sources.size(); ++i) {
      frame.slot(sources[i].id) = Value(admission.given(i, inputs));
      if (sources[i].restrided) frame.restride(sources[i].id, sources[i].layout_matters);
    }
    execute_all(frame, observer);
    for (size_t i = 0; i < sources.size(); ++i) {
      if (!sources[i].written) continue;
      const ValueRef given = admission.given(i, inputs);
      const Tensor& used = frame.slot(sources[i].id).tensor();
      frame.set_no_grad(!aliases.is_written_with_grad(sources[i].id));
      if (!used.is_same(given.tensor())) copy_(given.tensor(), used);
    }
    std::vector<Value> outputs;
    outputs.reserve(graph.outputs().size());
    for (const ValueId id : graph.outputs()) outputs.emplace_back(frame.read(id));
    return outputs;
  }
};

Interpreter::Interpreter(Graph graph, std::string_view noun)
    : program_(std::make_unique<Program>(std::move(graph), noun)) {}
Interpreter::Interpreter(Interpreter&&) noexcept = default;
Interpreter& Interpreter::operator=(Interpreter&&) noexcept = default;
Interpreter::~Interpreter() = default;

const Graph& Interpreter::graph() const { return program_->graph; }

std::vector<Value> Interpreter::run(TensorList inputs, const Observer& observer) const {
  return program_->run(inputs, observer);
}

std::vector<Tensor> Interpreter::operator()(TensorList inputs, const Observer& observer) const {
  std::vector<Tensor> outputs;
  outputs.reserve(graph().outputs().size());
  for (Value& output : run(inputs, observer)) {
    outputs.push_back(output.ref().is_none() ? Tensor() : output.take_tensor());
  }
  return outputs;
}

}  // namespace opdock::ir
