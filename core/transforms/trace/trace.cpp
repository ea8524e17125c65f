// Setting a trace up and ending it.
#include <opdock/autograd.hpp>
#include <opdock/fail.hpp>
#include <opdock/functionalize.hpp>
#include <opdock/ir/aliases.hpp>
#include <opdock/ops.hpp>
#include <opdock/random.hpp>
#include <opdock/subclass.hpp>
#include <opdock/trace.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "stand_in.hpp"
#include "tracer.hpp"

namespace opdock {
namespace {

/// The keys that have already seen the calls that a trace adds or repeats.
constexpr KeySet kAboveTheGraph = Key::kAutograd | Key::kMode | Key::kSubclass;

/// The thread's backends, device, streams, patches, random numbers and gradient setting, with no
/// feature on.
ThreadState bare_state() {
  ThreadState state;
  state.no_grad = thread_state.no_grad;
  state.device = thread_state.device;
  state.streams = thread_state.streams;
  state.routes = thread_state.routes;
  state.patches = thread_state.patches;
  state.generator = thread_state.generator;
  return state;
}

std::vector<Tensor> all_leaves(TensorList tensors) {
  std::vector<Tensor> leaves;
  for (const Tensor& tensor : tensors) {
    if (!tensor.defined()) leaves.emplace_back();
    std::ranges::move(leaves_of(tensor), std::back_inserter(leaves));
  }
  return leaves;
}

void check_options(TensorList inputs, const TraceOptions& options) {
  if (std::max(options.names.size(), options.dims.size()) > inputs.size()) {
    fail("trace: there are {} inputs, {} names and {} lists of dims; leave out those with no input",
         inputs.size(), options.names.size(), options.dims.size());
  }
  if (!options.dims.empty() && options.kind != TraceKind::kSymbolic) {
    fail("trace: dims are for a symbolic trace; set the kind to kSymbolic");
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].defined()) fail("trace: input {} is None; it must be a tensor", i);
    if (i < options.dims.size() && std::ssize(options.dims[i]) > inputs[i].dim()) {
      fail("trace: input {} has {} dimensions, and dims names {}", i, inputs[i].dim(),
           options.dims[i].size());
    }
  }
}

void copy_grad_setting(const Tensor& from, const Tensor& to) {
  if (is_leaf(from)) {
    set_requires_grad(to);
  } else if (requires_grad(from)) {
    start_history(to);
  }
}

/// One call of `trace`. A real trace shares its tensors with the real traces around it, which get
/// each call as it happens. One on fakes of its own is apart from them, and is replayed to them.
class Session {
 public:
  Session(const TraceOptions& options, bool on_fakes, Tracer* outer)
      : options_(options),
        on_fakes_(on_fakes),
        outer_(outer),
        tracer_(outer, options.decompositions, on_fakes || options.isolated) {}

  ir::Graph run(const TracedFunction& function, TensorList inputs) && {
    const std::vector<Tensor> stand_ins = make_stand_ins(inputs);
    const UseThreadState state(inner_state());
    const KeyScope keys(on_fakes_ ? Key::kTracer | Key::kFake : Key::kTracer);
    const UseSizeMode sizes(tracer_);
    std::optional<ForkedRandom> random;
    if (options_.isolated) random.emplace();
    add_outputs(all_leaves(function(stand_ins)));
    return tracer_.recorder().take_graph();
  }

 private:
  ThreadState inner_state() {
    ThreadState state = options_.isolated ? bare_state() : thread_state;
    state.tracers = &tracer_;
    if (on_fakes_) {
      state.functionalizer = nullptr;
      state.included = state.included.without(Key::kFunctionalize);
    }
    return state;
  }

  SymInt size_for(size_t input, size_t dim, SymInt example) {
    tracing::SizeValues& sizes = tracer_.recorder().sizes();
    const std::vector<std::vector<TraceDim>>& dims = options_.dims;
    if (input < dims.size() && dim < dims[input].size() && !dims[input][dim].name.empty()) {
      return sizes.symbol(example.hint(), dims[input][dim].range, dims[input][dim].name);
    }
    const bool all = options_.kind == TraceKind::kSymbolic && dims.empty();
    if (all && !example.is_symbolic() && example > 0) return sizes.symbol(example.bits());
    return sizes.adopt(example);
  }

  Tensor stand_in_for(size_t input, const Tensor& leaf) {
    if (!on_fakes_) {
      if (options_.isolated || is_leaf(leaf) || leaf.is_wrapped_number()) {
        return start_family(tracing::alias_of(leaf));
      }
      // A view to autograd too, so that a write changes the input's history as it does its
      // elements.
      const EnableGrad recorded;
      return alias(leaf);
    }
    if (leaf.is_wrapped_number()) {
      const Scalar number = wrapped_value(leaf);
      return wrap(number.is_symbolic() ? number.sym_int().hint() : number);
    }
    SymDims sizes(leaf.sym_sizes());
    for (size_t d = 0; d < sizes.size(); ++d) sizes[d] = size_for(input, d, sizes[d]);
    return tracing::fake_like(leaf, sizes);
  }

  std::vector<Tensor> make_stand_ins(TensorList inputs) {
    ThreadState state = bare_state();
    state.tracers = &tracer_;  // the leaves among them belong to this trace
    const UseThreadState unseen(state);
    const KeyScope untraced({}, Key::kTracer);
    std::vector<Tensor> stand_ins;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::string name =
          i < options_.names.size() ? options_.names[i] : fmt::format("x{}", i);
      std::vector<Tensor> leaves = leaves_of(inputs[i]);
      for (size_t n = 0; n < leaves.size(); ++n) {
        Tensor stand_in = stand_in_for(i, leaves[n]);
        tracer_.recorder().add_input(leaves.size() > 1 ? fmt::format("{}.{}", name, n) : name,
                                     stand_in);
        if (outer_ != nullptr) outer_->add_alias(stand_in, leaves[n]);
        copy_grad_setting(leaves[n], stand_in);
        leaves[n] = std::move(stand_in);
      }
      stand_ins.push_back(with_leaves(inputs[i], leaves));
      if (subclass_of(inputs[i]) != nullptr) copy_grad_setting(inputs[i], stand_ins.back());
    }
    return stand_ins;
  }

  /// An output over a constant's memory is copied, so that no caller can change the constant.
  void add_outputs(std::vector<Tensor> outputs) {
    tracing::Recorder& recorder = tracer_.recorder();
    for (const Tensor& output : outputs) {
      if (output.defined()) recorder.value_of(output);
    }
    if (!recorder.graph().constants().empty()) {
      const ir::Aliases aliases(recorder.graph());
      const KeyScope only_the_tracer({}, KeySet::above(Key::kTracer));
      for (Tensor& output : outputs) {
        if (!output.defined() || output.is_read_only()) continue;
        const ir::ValueId base = aliases.base(recorder.value_of(output));
        if (recorder.graph()[base].origin == ir::Origin::kConstant) output = clone(output);
      }
    }
    for (const Tensor& output : outputs) recorder.add_output(output);
  }

  const TraceOptions& options_;
  bool on_fakes_;
  Tracer* outer_;
  Tracer tracer_;
};

/// A fake or symbolic trace changes no tensor and draws no number, so neither does showing it to
/// another.
void replay_without_effect(const ir::Graph& graph, std::vector<Tensor> inputs) {
  const ForkedRandom random;
  const ir::Aliases aliases(graph);
  const auto is_written = [&](ir::ValueId id) { return aliases.is_written(id); };
  if (std::ranges::none_of(graph.inputs(), is_written) &&
      std::ranges::none_of(graph.constants(), is_written)) {
    ir::Interpreter(graph, "inner trace").run(inputs);
    return;
  }
  const Functionalized pure(graph);
  inputs.insert(inputs.end(), pure.state().begin(), pure.state().end());
  ir::Interpreter(pure.graph(), "inner trace").run(inputs);
}

}  // namespace

ir::Graph trace(const TracedFunction& function, TensorList inputs, const TraceOptions& options) {
  if (!function) fail("trace: the function is null");
  check_options(inputs, options);
  const std::vector<Tensor> leaves = all_leaves(inputs);
  const bool on_fakes = options.kind != TraceKind::kReal || thread_state.included.has(Key::kFake) ||
                        std::ranges::any_of(leaves, &Tensor::is_fake);
  const bool hidden = options.isolated || thread_state.excluded.has(Key::kTracer);
  Tracer* outer = hidden ? nullptr : thread_state.tracers;
  ir::Graph graph = Session(options, on_fakes, on_fakes ? nullptr : outer).run(function, inputs);
  if (on_fakes && outer != nullptr) {
    const KeyScope only_the_outer({}, kAboveTheGraph);
    if (options.kind == TraceKind::kReal) {
      ir::Interpreter(graph, "inner trace").run(leaves);
    } else {
      replay_without_effect(graph, leaves);
    }
  }
  return graph;
}

ir::Graph trace_like(const ir::Graph& graph, const TracedFunction& function,
                     const DecompositionTable& decompositions) {
  TraceOptions options{
      .kind = TraceKind::kFake, .isolated = true, .decompositions = decompositions};
  std::vector<Tensor> examples;
  for (const ir::ValueId id : graph.inputs()) {
    if (!graph[id].meta)
      fail("the input \"{}\" has no dtype and sizes to trace with", graph[id].name);
    examples.push_back(tracing::example_of(*graph[id].meta));
    options.names.push_back(graph[id].name);
  }
  // So that the nodes that ran with gradients off are told from the others.
  const EnableGrad marked;
  const auto without_autograd = [&](TensorList inputs) {
    const KeyScope off({}, Key::kAutograd);
    return function(inputs);
  };
  return trace(without_autograd, examples, options);
}

ir::Graph retrace(const ir::Graph& graph, const DecompositionTable& decompositions) {
  const ir::Interpreter replay(graph);
  return trace_like(graph, std::cref(replay), decompositions);
}

}  // namespace opdock
