// Autograd's entries in the dispatch table.
#include <opdock/fail.hpp>
#include <opdock/library.hpp>
#include <opdock/map_tensors.hpp>
#include <opdock/ops.hpp>

#include "call_node.hpp"
#include "history.hpp"

namespace opdock::autograd {
namespace {

constexpr Positions kEveryPosition = UINT16_MAX;

/// Calls `replace` with each tensor of the results, and puts any tensor that it gives in its place.
template <class Replace>
void replace_results(std::span<Value> results, const Replace& replace) {
  for (Value& result : results) {
    const ValueRef value = result.ref();
    if (value.type() == Type::kTensor) {
      if (Tensor other = replace(value.tensor()); other.defined()) result = std::move(other);
    } else if (value.type() == Type::kTensorList) {
      result = map_tensors(value, [&](const Tensor& tensor) {
        const Tensor other = replace(tensor);
        return other.defined() ? other : tensor;
      });
    }
  }
}

/// The argument that results may be views of, or null.
const Tensor* viewed_argument(const Schema& schema, ListRef<ValueRef> args) {
  if (schema.aliased < 0) return nullptr;
  const auto position = static_cast<size_t>(schema.aliased);
  const bool viewed =
      schema.arguments[position].alias != Alias::kWritten && args[position].type() == Type::kTensor;
  return viewed ? &args[position].tensor() : nullptr;
}

void pass_under_no_grad(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  redispatch(op, args, results);
  const Tensor* viewed = viewed_argument(op.schema(), args);
  if (viewed == nullptr) return;
  for (const Value& result : results) {
    for_each_tensor(result.ref(), [&](const Tensor& view) {
      if (view.shares_storage(*viewed) && !view.is_same(*viewed)) {
        ViewSource(*viewed).add_under_no_grad(view);
      }
    });
  }
}

/// One call with gradients on.
class Recording {
 public:
  Recording(const Operator& op, ListRef<ValueRef> args)
      : derivative_(find_derivative(plain_operator(op))), call_{op, args, 0, 0} {
    for (size_t i = 0; i < args.size(); ++i) {
      if (args[i].type() != Type::kTensor && args[i].type() != Type::kTensorList) continue;
      if (writes(op, args, i)) call_.written |= 1U << i;
      for_each_tensor(args[i], [&](const Tensor& tensor) {
        if (has_history(tensor)) with_history_ |= 1U << i;
      });
    }
    Positions gives = kEveryPosition;
    if (derivative_ != nullptr) {
      gives = 0;
      for (const Formula& formula : derivative_->formulas) gives |= formula.gives;
    }
    call_.differentiable = with_history_ & gives;
  }

  void run(std::span<Value> results) {
    if (call_.written != 0) prepare_writes();
    viewed_ = viewed_argument(call_.op.schema(), call_.args);
    if (viewed_ != nullptr) source_.emplace(*viewed_);
    if (call_.differentiable != 0) {
      std::tie(node_, first_) =
          derivative_ != nullptr ? make_formula_node(call_, *derivative_) : make_rerun_node(call_);
    }
    redispatch(call_.op, call_.args, results);
    if (call_.written != 0) {
      for_each_written([](const Tensor& tensor, bool recorded) {
        if (recorded) Saved::release_all_over(tensor);
      });
    }
    if (node_ != nullptr) node_->finish(call_, results);
    if (is_variant()) {
      for_each_written([&](const Tensor& tensor, bool recorded) {
        if (recorded) note_written(tensor, std::move(first_));
      });
      return;
    }
    if (node_ == nullptr && viewed_ == nullptr && call_.written == 0) return;
    replace_results(results, [&](const Tensor& result) { return adopt(result); });
    if (call_.written == 0) return;
    for_each_written([&](const Tensor& tensor, bool recorded) {
      Edge edge = next_output();
      if (recorded) note_written(tensor, std::move(edge));
    });
  }

 private:
  bool is_variant() const { return call_.op.schema().variant_of != nullptr; }

  /// Calls `visit(tensor, whether its history changes)` for each write that the signature shows.
  template <class Visit>
  void for_each_written(const Visit& visit) const {
    for (size_t i = 0; i < call_.args.size(); ++i) {
      if (call_.op.schema().arguments[i].alias != Alias::kWritten) continue;
      const bool recorded = call_.differentiable != 0 || has_position(with_history_, i);
      for_each_tensor(call_.args[i], [&](const Tensor& tensor) {
        visit(tensor, recorded && kFloatingDTypes.contains(tensor.dtype()));
      });
    }
  }

  void prepare_writes() const {
    const bool has_out = call_.args.size() > plain_operator(call_.op).schema().arguments.size();
    if (has_out && (call_.differentiable != 0 || (with_history_ & call_.written) != 0)) {
      fail(
          "out= has no gradient, and an argument requires one; use the plain operator, or call it "
          "under NoGrad");
    }
    KeySet keys;
    for (const ValueRef& value : call_.args) {
      for_each_tensor(value, [&](const Tensor& tensor) { keys = keys | tensor.keys(); });
    }
    for_each_written([&](const Tensor& tensor, bool recorded) {
      // A fake view of a real tensor has its address.
      if (recorded && tensor.abi().dl.data != nullptr && is_fake_call(keys)) {
        fail("a fake call cannot change the history of a real tensor; make that tensor fake too");
      }
      prepare_write(tensor, recorded);
    });
  }

  Edge next_output() {
    const uint32_t number = outputs_++;
    if (node_ == nullptr || number >= node_->differentiable_outputs()) return {};
    if (node_->differentiable_outputs() > 1) return {*node_, number};
    node_ = nullptr;
    return std::move(first_);
  }

  Tensor adopt(const Tensor& result) {
    Edge edge = next_output();
    if (viewed_ != nullptr && result.shares_storage(*viewed_)) {
      if (result.is_same(*viewed_)) return {};
      // as_strided can reach elements that its argument lacks.
      if (derivative_ == nullptr || &call_.op == &ops::aten::as_strided) {
        source_->add_by_position(result);
      } else {
        source_->add(result, std::move(edge));
      }
      return {};
    }
    if (!edge || !kFloatingDTypes.contains(result.dtype()) || is_written(result)) return {};
    return adopt_result(result, std::move(edge), call_.shares_storage(result, kEveryPosition));
  }

  bool is_written(const Tensor& result) const {
    bool found = false;
    if (call_.written == 0) return found;
    for_each_written(
        [&](const Tensor& tensor, bool /*recorded*/) { found |= tensor.is_same(result); });
    return found;
  }

  const Derivative* derivative_;
  Call call_;
  Positions with_history_ = 0;
  const Tensor* viewed_ = nullptr;
  std::optional<ViewSource> source_;
  CallNode* node_ = nullptr;
  Edge first_;
  uint32_t outputs_ = 0;
};

void differentiate(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  if (op.schema().random) refuse_draw_in_rerun();
  results = results.first(op.schema().results);
  if (thread_state.no_grad) {
    pass_under_no_grad(op, args, results);
  } else {
    Recording(op, args).run(results);
  }
}

// With an empty history of its own, the alias's views come through autograd, so that the storage
// need never own a history for them.
void detach_alias(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  redispatch(op, args, results);
  if (results[0].tensor().is_same(args[0].tensor())) results[0] = hidden_alias(args[0].tensor());
  set_history(results[0].tensor(), {});
}

void detach_in_place(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  redispatch(op, args, results);
  forget_history(args[0].tensor());
}

Library& add_handlers(Library& library) {
  library.fallback(kAutograd, differentiate)
      .impl(ops::aten::detach, kAutograd, detach_alias)
      .impl(ops::aten::detach_, kAutograd, detach_in_place);
  for (const Operator* op : all_operators()) {
    const Derivative* derivative = find_derivative(plain_operator(*op));
    if (derivative == nullptr || op == &ops::aten::detach || op == &ops::aten::detach_) continue;
    library.impl(*op, kAutograd, differentiate, {derivative->file, derivative->line});
  }
  return library;
}

[[maybe_unused]] const Library& registered = add_handlers(builtin_library());

}  // namespace
}  // namespace opdock::autograd
