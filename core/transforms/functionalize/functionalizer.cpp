#include "functionalizer.hpp"

#include <opdock/call/output.hpp>
#include <opdock/geometry.hpp>
#include <opdock/library.hpp>
#include <opdock/map_tensors.hpp>
#include <opdock/ops.hpp>

#include <ranges>

#include "inverses.hpp"

namespace opdock {
namespace {

constexpr int kDeepest = 8;

[[maybe_unused]] const Library& registration = builtin_library().fallback(
    Key::kFunctionalize, [](const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
      thread_state.functionalizer->dispatch(op, args, results);
    });

bool writes_any(const Operator& op, ListRef<ValueRef> args) {
  for (size_t i = 0; i < args.size(); ++i) {
    if (writes(op, args, i)) return true;
  }
  return false;
}

/// Whether an operator may reach elements of the storage that its argument does not have.
bool may_leave_its_argument(const Operator& view) {
  return &view == &ops::aten::as_strided || !view.is_generated();
}

bool lies_within(const Tensor& view, const Tensor& base) {
  const Geometry inner = Geometry::of(view);
  const Geometry outer = Geometry::of(base);
  return view.sym_numel() == 0 || (outer.reach() - outer.offset == base.sym_numel() &&
                                   inner.offset >= outer.offset && inner.reach() <= outer.reach());
}

}  // namespace

Functionalizer::Functionalizer()
    : outer_(std::exchange(thread_state.functionalizer, this)), keys_(Key::kFunctionalize) {}

Functionalizer::~Functionalizer() { thread_state.functionalizer = outer_; }

Functionalizer::Handle& Functionalizer::handle_of(const Tensor& tensor) {
  Handle*& known = by_tensor_[tensor.impl()];
  if (known == nullptr) known = &handles_.emplace_back(tensor, tensor);
  return *known;
}

void Functionalizer::add_input(const Tensor& input) { handle_of(input).is_input = true; }

void Functionalizer::add_state(const Tensor& captured, const Tensor& input) {
  if (same_layout(captured, input)) {
    by_tensor_[captured.impl()] = &handle_of(input);
    return;
  }
  const Geometry at = Geometry::of(captured);
  add_view(captured, ops::aten::as_strided, {input, at.sizes, at.strides, at.offset});
}

bool Functionalizer::was_written(const Tensor& input) const {
  return by_tensor_.at(input.impl())->writes > 0;
}

Tensor Functionalizer::current(const Tensor& tensor) {
  const auto found = by_tensor_.find(tensor.impl());
  return found == by_tensor_.end() ? tensor : refresh(*found->second);
}

const Tensor& Functionalizer::refresh(Handle& handle) {
  std::vector<Handle*> stale;
  for (Handle* at = &handle; !at->value.defined() || at->writes != at->base->writes;
       at = at->parent) {
    stale.push_back(at);
  }
  const KeyScope below({}, Key::kFunctionalize);
  for (Handle* view : stale | std::views::reverse) {
    std::vector<ValueRef> args;
    args.reserve(view->args.size());
    for (const Value& arg : view->args) args.push_back(arg.ref());
    args[static_cast<size_t>(view->op->schema().aliased)] = view->parent->value;
    ThreadState as_then = thread_state;
    as_then.no_grad = view->no_grad;
    const UseThreadState use(as_then);
    view->value = view->op->call(args)[0].tensor();
    view->writes = view->base->writes;
  }
  return handle.value;
}

void Functionalizer::add_view(const Tensor& view, const Operator& op, ListRef<ValueRef> args) {
  const auto aliased = static_cast<size_t>(op.schema().aliased);
  Handle& parent = handle_of(args[aliased].tensor());
  if (view.is_same(args[aliased].tensor())) return;
  std::vector<Value> kept;
  kept.reserve(args.size());
  for (size_t i = 0; i < args.size(); ++i) {
    kept.push_back(
        i == aliased ? Value() : map_tensors(args[i], [&](const Tensor& t) { return current(t); }));
  }
  Handle& handle = *(by_tensor_[view.impl()] = &handles_.emplace_back(view));
  handle.base = parent.base;
  handle.parent = &parent;
  handle.op = &op;
  handle.args = std::move(kept);
  handle.no_grad = thread_state.no_grad;
  handle.depth = parent.depth + 1;
  handle.plain = parent.plain && !handle.no_grad && has_inverse(op) && &op != &ops::aten::detach;
  if (handle.depth > kDeepest && handle.plain && handle.base->writes > 0) shorten(handle);
}

// Each write walks the chain, so a long one would take quadratic time.
void Functionalizer::shorten(Handle& view) {
  const Geometry at = Geometry::of(view.tensor);
  view.parent = view.base;
  view.op = &ops::aten::as_strided;
  view.args = {Value(), Value(ValueRef(at.sizes)), Value(ValueRef(at.strides)),
               Value(ValueRef(at.offset))};
  view.depth = 1;
}

Tensor Functionalizer::scatter_to_base(Handle& view, const Tensor& value) {
  const Handle& base = *view.base;
  bool invertible = true;
  for (const Handle* at = &view; at != &base; at = at->parent) {
    invertible = invertible && has_inverse(*at->op);
    if (base.is_input && !at->plain && may_leave_its_argument(*at->op) &&
        !lies_within(view.tensor, base.tensor)) {
      fail(ErrorCode::kUnsupported,
           "it writes through {}, perhaps outside the elements of an input, which no output can "
           "show; pass the whole dense tensor in",
           at->op->name());
    }
  }
  if (!invertible) {
    const Geometry at = Geometry::of(view.tensor);
    const DType dtype = base.tensor.dtype();
    const Tensor bits =
        view.tensor.dtype() == dtype ? value : opdock::view(to(value, view.tensor.dtype()), dtype);
    return as_strided_scatter(base.value, bits, at.sizes, at.strides, at.offset);
  }
  Tensor whole = value;
  for (const Handle* at = &view; at != &base; at = at->parent) {
    whole = invert(*at->op, at->args, whole, at->parent->tensor.sym_sizes(),
                   [&] { return refresh(*at->parent); });
  }
  return whole;
}

void Functionalizer::write(Handle& destination, const Tensor& value) {
  call::check_destination(destination.tensor, value.sym_sizes(), value.dtype());
  Handle& base = *destination.base;
  base.value = laid_out_like(base.value, scatter_to_base(destination, value));
  ++base.writes;
}

void Functionalizer::dispatch(const Operator& op, ListRef<ValueRef> args,
                              std::span<Value> results) {
  const Schema& schema = op.schema();
  if (schema.variant_of == nullptr && writes_any(op, args)) {
    if (!op.has_decomposition()) {
      fail(ErrorCode::kUnsupported,
           "it writes to an argument and has no pure form; register its decomposition at "
           "kComposite");
    }
    op.decompose(args, results);
    return;
  }
  const KeyScope below({}, Key::kFunctionalize);
  const auto pure = [&](const Tensor& tensor) { return current(tensor); };
  if (schema.variant_of != nullptr) {
    const PlainCall plain = plain_call(op, args);
    write(handle_of(*plain.destination),
          plain.op->call(MappedArguments(plain.args(), pure))[0].tensor());
    results[0] = *plain.destination;
  } else if (schema.aliased >= 0) {
    if (args[static_cast<size_t>(schema.aliased)].type() != Type::kTensor ||
        !schema.other_results.empty()) {
      fail(ErrorCode::kUnsupported, "views of lists, and lists of views, have no pure form");
    }
    {
      const KeyScope unrecorded({}, Key::kTracer);
      op.call(args, results);
    }
    add_view(results[0].tensor(), op, args);
  } else {
    op.call(MappedArguments(args, pure), results);
  }
}

}  // namespace opdock
