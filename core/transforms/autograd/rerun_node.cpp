// The gradient of a call whose schema has no formulas.
#include <opdock/autograd.hpp>
#include <opdock/fail.hpp>
#include <opdock/map_tensors.hpp>
#include <opdock/ops.hpp>

#include "call_node.hpp"
#include "fit.hpp"
#include "history.hpp"
#include "pass.hpp"

namespace opdock::autograd {
namespace {

constinit thread_local bool rerunning = false;

/// Sends every call of a scope through autograd, which then refuses to draw random numbers.
class RerunScope {
 public:
  RerunScope() : outer_(std::exchange(rerunning, true)) {}
  RerunScope(const RerunScope&) = delete;
  RerunScope& operator=(const RerunScope&) = delete;
  ~RerunScope() { rerunning = outer_; }

 private:
  bool outer_;
  KeyScope every_call_{Key::kAutograd};
};

/// Visits a plain operator's outputs, in the order of their numbers.
template <class Visit>
void for_each_output(const Operator& op, ListRef<ValueRef> args, std::span<const Value> results,
                     const Visit& visit) {
  for (const Value& result : results) for_each_tensor(result.ref(), visit);
  for (size_t i = 0; i < args.size(); ++i) {
    if (op.schema().arguments[i].alias == Alias::kWritten) for_each_tensor(args[i], visit);
  }
}

class RerunNode final : public CallNode {
 public:
  RerunNode(const Operator& op, bool decomposes) noexcept : CallNode(op), decomposes_(decomposes) {}

  static std::pair<CallNode*, Edge> record(const Call& call) {
    const bool decomposes = plain_operator(call.op).has_decomposition();
    const Needs needs{.elements = decomposes ? Positions{UINT16_MAX} : Positions{0}};
    auto made = make<RerunNode>(room_for(call, needs), call.op, decomposes);
    made.first->keep_arguments(call, needs);
    return made;
  }

  void finish(const Call& call, std::span<const Value> results) override {
    uint32_t count = 0;
    for_each_output(plain_operator(op()), call.args, results,
                    [&](const Tensor& /*output*/) { ++count; });
    set_outputs(count);
  }

  uint32_t differentiable_outputs() const override { return outputs(); }

 private:
  void backward(const Step& step) override {
    if (!decomposes_ && op().name().ends_with("_backward")) {
      fail(ErrorCode::kUnsupported,
           "the operator that this is the gradient of has no second derivative");
    }
    if (!decomposes_) {
      fail(ErrorCode::kUnsupported,
           "it has no derivative; give it a decomposition or a kernel at kAutograd, or detach its "
           "arguments");
    }
    std::vector<Edge> targets(inputs().size());
    const std::vector<Tensor> again = run_again(step, targets);
    if (again.size() != outputs()) {
      fail("the call gave {} tensors, and its decomposition gives {}", outputs(), again.size());
    }
    std::vector<Edge> roots(again.size());
    std::vector<Tensor> seeds(again.size());
    for (size_t i = 0; i < again.size(); ++i) {
      if (!step.grads[i].defined()) continue;
      roots[i] = history_of(again[i]);
      seeds[i] = step.grads[i];
      // An in-place call rounds the result to its destination's dtype.
      if (roots[i])
        fit_gradient(seeds[i], {again[i].sym_sizes().data(), again[i].dim(), again[i].dtype()});
    }
    Pass pass(roots, targets);
    pass.run(seeds, step.create_graph, step.create_graph);
    for (size_t i = 0; i < targets.size(); ++i) step.gradients[i] = pass.gradient(targets[i]);
  }

  /// Records the decomposition and gives its outputs. Each wanted input gets an edge of its own in
  /// `targets`, even if two are one tensor.
  std::vector<Tensor> run_again(const Step& step, std::vector<Edge>& targets) const {
    const Operator& plain = plain_operator(op());
    const EnableGrad recording;
    ValueRef values[kMaxArguments];
    Value owners[kMaxArguments];
    const ListRef<ValueRef> args(values, plain.schema().arguments.size());
    restore(values, [](size_t /*position*/, const Place& /*place*/) {});
    restore(values, [&](size_t i, const Place& place) {
      owners[i] = rebuild(i, place, [&](const Tensor& tensor, size_t input) {
        Edge edge = step.create_graph ? inputs()[input].edge : Edge();
        if (step.wanted[input] != 0) edge = targets[input] = relay(std::move(edge), tensor);
        const Tensor stand_in = with_history(tensor, edge);
        return writes(plain, args, i) ? clone(stand_in) : stand_in;
      });
      values[i] = owners[i].ref();
    });
    std::vector<Value> results(plain.schema().results);
    {
      const RerunScope scope;
      plain.decompose(args, results);
    }
    std::vector<Tensor> again;
    for_each_output(plain, args, results, [&](const Tensor& output) { again.push_back(output); });
    return again;
  }

  bool decomposes_;
};

}  // namespace

std::pair<CallNode*, Edge> make_rerun_node(const Call& call) { return RerunNode::record(call); }

void refuse_draw_in_rerun() {
  if (!rerunning) return;
  fail(ErrorCode::kUnsupported,
       "its decomposition draws random numbers, so running it again would give another result; "
       "give it a kernel at kAutograd, or pass the numbers in");
}

}  // namespace opdock::autograd
