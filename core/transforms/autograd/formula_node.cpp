// The gradient of a call, by the formulas of its schema.
#include <opdock/fail.hpp>

#include <bit>

#include "call_node.hpp"
#include "history.hpp"

namespace opdock::autograd {
namespace {

/// A T for each argument that an operator could have. Setting them all would take longer than a
/// small operator does, so only those of this one are.
template <class T>
class PerArgument {
 public:
  explicit PerArgument(size_t count) : count_(count) {
    std::uninitialized_default_construct_n(items, count);
  }
  PerArgument(const PerArgument&) = delete;
  PerArgument& operator=(const PerArgument&) = delete;
  ~PerArgument() { std::destroy_n(items, count_); }

  T& operator[](size_t position) { return items[position]; }

  union {
    T items[kMaxArguments];
  };

 private:
  size_t count_;
};

/// What the formulas for these arguments read between them.
Formula joint(const Derivative& derivative, Positions wanted) {
  Formula all{};
  for (const Formula& formula : derivative.formulas) {
    if ((formula.gives & wanted) == 0) continue;
    all.reads |= formula.reads;
    all.reads_layout |= formula.reads_layout;
    all.reads_results |= formula.reads_results;
  }
  return all;
}

/// Its first output is the first result. A second stands for the other results that it saved: they
/// vary with the inputs, so a second derivative must not take them for constants.
class FormulaNode final : public CallNode {
 public:
  FormulaNode(const Operator& op, const Derivative& derivative, Positions saved_results) noexcept
      : CallNode(op), saved_results_(saved_results), derivative_(derivative) {}

  static std::pair<CallNode*, Edge> record(const Call& call, const Derivative& derivative) {
    const Formula all = joint(derivative, call.differentiable);
    const Needs needs{all.reads, all.reads_layout};
    Room room = room_for(call, needs);
    for (unsigned rest = all.reads_results; rest != 0; rest &= rest - 1) ++room.saved;
    auto made = make<FormulaNode>(room, call.op, derivative, all.reads_results);
    made.first->keep_arguments(call, needs);
    return made;
  }

  void finish(const Call& call, std::span<const Value> results) override {
    if (saved_results_ > 1) set_outputs(2);
    for (size_t i = 0; saved_results_ >> i != 0; ++i) {
      if (!has_position(saved_results_, i)) continue;
      const Tensor& result =
          op().schema().variant_of != nullptr ? call.args[0].tensor() : results[i].tensor();
      if (i > 0) {
        save(result);
      } else {
        save(storage_owns_history(result) ? hidden_clone(result) : hidden_alias(result));
      }
    }
  }

  uint32_t differentiable_outputs() const override { return 1; }

 private:
  void backward(const Step& step) override {
    if (outputs() > 1 && step.grads[1].defined()) {
      fail(ErrorCode::kUnsupported,
           "it has no second derivative, since only its first result is differentiable; use its "
           "decomposition");
    }
    const size_t count = op().schema().arguments.size();
    PerArgument<ValueRef> args(count);
    PerArgument<Outline> outlines(count);
    Place places[kMaxArguments];
    Positions tensors = 0;
    Positions wanted = 0;
    restore(args.items, [&](size_t i, const Place& place) {
      places[i] = place;
      tensors |= 1U << i;
      if (place.count == 0) return;
      outlines[i] = inputs()[place.input].outline;
      if (step.wanted[place.input] != 0) wanted |= 1U << i;
    });

    const Formula all = joint(derivative_, wanted);
    std::vector<Value> owners;
    const auto own = [&](Value value) {
      owners.reserve(2 * kMaxArguments);  // so that none moves
      return owners.emplace_back(std::move(value)).ref();
    };
    for (unsigned rest = all.reads & tensors; rest != 0; rest &= rest - 1) {
      const auto i = static_cast<size_t>(std::countr_zero(rest));
      const Argument& argument = op().schema().arguments[i];
      if (argument.type == Type::kTensor && !step.create_graph) {
        args[i] = places[i].saved->get(argument.name);
        continue;
      }
      args[i] = own(rebuild(i, places[i], [&](const Tensor& tensor, size_t input) {
        return step.create_graph ? with_history(tensor, inputs()[input].edge) : tensor;
      }));
    }
    // The results were the last to be saved.
    PerArgument<ValueRef> results(op().schema().results);
    const Saved* next = saved().data() + saved().size();
    for (auto i = static_cast<size_t>(std::bit_width(saved_results_)); i-- > 0;) {
      if (has_position(saved_results_, i)) --next;
      if (!has_position(all.reads_results, i)) continue;
      const Tensor& result = next->get("its result");
      results[i] = step.create_graph && kFloatingDTypes.contains(result.dtype())
                       ? own(with_history(result, Edge(*this, i == 0 ? 0 : 1)))
                       : ValueRef(result);
    }

    PerArgument<Tensor> gradients(count);
    for (const Formula& formula : derivative_.formulas) {
      if ((formula.gives & wanted) == 0) continue;
      formula.run(
          {step.grads[0], args.items, outlines.items, results.items, wanted, formula.context},
          gradients.items);
    }
    for (unsigned rest = wanted; rest != 0; rest &= rest - 1) {
      const int i = std::countr_zero(rest);
      step.gradients[places[i].input] = std::move(gradients[i]);
    }
  }

  Positions saved_results_;
  const Derivative& derivative_;
};

}  // namespace

std::pair<CallNode*, Edge> make_formula_node(const Call& call, const Derivative& derivative) {
  return FormulaNode::record(call, derivative);
}

}  // namespace opdock::autograd
