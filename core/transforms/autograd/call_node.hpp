// The nodes of operators' calls.
#pragma once

#include <vector>

#include "node.hpp"

namespace opdock::autograd {

/// A call that is about to run, with all of its arguments.
struct Call {
  const Operator& op;
  ListRef<ValueRef> args;
  Positions written;
  Positions differentiable;  ///< the arguments that require a gradient and can get one

  /// Whether a tensor is over the same storage as one of these arguments.
  bool shares_storage(const Tensor& tensor, Positions among) const;
};

/// It keeps a call's arguments. Its inputs are their tensors, in order, with each item of a list.
class CallNode : public Node {
 public:
  std::string_view name() const override { return op_.name(); }

  /// After the call: saves what it needs of the results, and says how many outputs it has. The
  /// tensors of the results are numbered first, and then, but for a variant, the written ones.
  virtual void finish(const Call& call, std::span<const Value> results) = 0;

  /// The first outputs, those that may require a gradient.
  virtual uint32_t differentiable_outputs() const = 0;

 protected:
  /// What to keep of the arguments, beside their sizes and dtypes.
  struct Needs {
    Positions elements = 0;
    Positions layouts = 0;
  };

  /// A tensor argument: where its inputs start, how many there are, and its first saved tensor.
  struct Place {
    size_t input;
    size_t count;
    const Saved* saved;  ///< null if it was not saved
  };

  explicit CallNode(const Operator& op) noexcept : op_(op) {}

  static Room room_for(const Call& call, Needs needs);
  void keep_arguments(const Call& call, Needs needs);

  /// Copies the arguments that hold no tensor to `args`, and calls `visit(position, place)` for the
  /// others.
  template <class Visit>
  void restore(ValueRef* args, const Visit& visit) const {
    size_t input = 0;
    const Saved* next = saved().data();
    for (size_t i = 0; i < op_.schema().arguments.size(); ++i) {
      if (args_[i].type() != Type::kTensorList) {
        args[i] = args_[i];
        continue;
      }
      const size_t count = args_[i].tensors().size();
      const bool is_saved = has_position(saved_arguments_, i);
      visit(i, Place{input, count, is_saved ? next : nullptr});
      input += count;
      if (is_saved) next += count;
    }
  }

  /// A saved argument, with `replace(tensor, input)` for each of its tensors.
  template <class Replace>
  Value rebuild(size_t position, const Place& place, const Replace& replace) const {
    const Argument& argument = op_.schema().arguments[position];
    std::vector<Tensor> list;
    for (size_t i = 0; i < place.count; ++i) {
      const Tensor& tensor = place.saved[i].get(argument.name);
      list.push_back(tensor.defined() ? replace(tensor, place.input + i) : tensor);
    }
    return argument.type == Type::kTensor ? Value(std::move(list[0])) : Value(std::move(list));
  }

  const Operator& op() const { return op_; }

 private:
  void keep_tensor(const Call& call, size_t position, const Tensor& tensor, Needs needs);

  const Operator& op_;
  /// In place of an argument's tensors, each has a list that holds only their number.
  const ValueRef* args_ = nullptr;
  Positions saved_arguments_ = 0;
};

/// With the schema's formulas.
std::pair<CallNode*, Edge> make_formula_node(const Call& call, const Derivative& derivative);
/// With the gradient of the decomposition, or an error if there is none.
std::pair<CallNode*, Edge> make_rerun_node(const Call& call);

/// Throws if this thread is running a decomposition again for its gradient.
void refuse_draw_in_rerun();

}  // namespace opdock::autograd
