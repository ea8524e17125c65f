#include "recorder.hpp"

#include <opdock/autograd.hpp>
#include <opdock/fail.hpp>
#include <opdock/ir/printer.hpp>
#include <opdock/map_tensors.hpp>

#include <fmt/format.h>

#include "stand_in.hpp"

namespace opdock::tracing {
namespace {

bool is_symbolic_number(const Tensor& tensor) {
  return tensor.is_wrapped_number() && wrapped_value(tensor).is_symbolic();
}

bool is_written_argument(const Tensor& result, const Operator& op, ListRef<ValueRef> args) {
  bool found = false;
  for (size_t i = 0; i < args.size(); ++i) {
    if (!writes(op, args, i)) continue;
    for_each_tensor(args[i], [&](const Tensor& arg) { found |= arg.is_same(result); });
  }
  return found;
}

bool records_gradient(ListRef<ValueRef> args) {
  bool found = false;
  for (const ValueRef& arg : args) {
    for_each_tensor(arg, [&](const Tensor& tensor) { found |= requires_grad(tensor); });
  }
  return found && !thread_state.no_grad && !thread_state.included.has(Key::kFake);
}

/// A kernel may return an argument, or a tensor that it keeps, in this call and not in a replay.
/// The two must then be separate values.
bool needs_alias(const Tensor& result, const Operator& op, ListRef<ValueRef> args) {
  return result.impl()->references.load(std::memory_order_relaxed) > 1 &&
         !is_written_argument(result, op, args);
}

}  // namespace

void Recorder::add_input(std::string name, const Tensor& stand_in) {
  const ir::ValueId id = graph_.add_input(std::move(name), ir::meta_of(stand_in));
  marks_.set(stand_in, id);
  sizes_.add_source(id);
  outside_.add_input(stand_in);
}

void Recorder::add_output(const Tensor& tensor) {
  graph_.add_output(tensor.defined() ? value_of(tensor) : graph_.add_constant("none", {}));
}

const Recorder::Captured& Recorder::capture(const Tensor& tensor) {
  if (const auto found = captured_.find(tensor.impl()); found != captured_.end()) {
    return found->second;
  }
  if (tensor.keys().has(Key::kSubclass)) {
    fail("a subclass tensor reached the tracer with kSubclass switched off; pass its leaves");
  }
  Tensor local;
  if (tensor.is_symbolic()) {
    SymDims sizes(tensor.sym_sizes());
    for (SymInt& size : sizes) {
      if (size.is_symbolic() && !sizes_.is_foreign(size)) {
        fail("{} was computed with the tracer switched off, and a fake cannot be a constant",
             ir::literal_text(tensor));
      }
      size = sizes_.adopt(size);
    }
    local = fake_view_like(tensor, sizes);
  }
  const ir::ValueId id = graph_.add_constant({.name = fmt::format("c{}", graph_.constants().size()),
                                              .meta = ir::meta_of(local.defined() ? local : tensor),
                                              .held = tensor});
  sizes_.add_source(id);
  outside_.add_captured(tensor);
  return captured_[tensor.impl()] = {id, std::move(local)};
}

ir::ValueId Recorder::value_of(const Tensor& tensor) {
  if (const std::optional<ir::ValueId> id = marks_.find(tensor)) return *id;
  if (is_symbolic_number(tensor)) {
    fail("a wrapped size cannot be an output or an input; make it a tensor with scalar_tensor");
  }
  return capture(tensor).id;
}

ir::ValueId Recorder::read_tensor(const Tensor& tensor, Call& call) {
  if (const std::optional<ir::ValueId> id = marks_.find(tensor)) return *id;
  if (is_symbolic_number(tensor)) {
    const auto size = read_size(wrapped_value(tensor).sym_int(), call);
    if (const auto* id = std::get_if<ir::ValueId>(&size)) return *id;
    return capture(wrap(std::get<int64_t>(size))).id;
  }
  const Captured& captured = capture(tensor);
  call.foreign |= captured.local.defined();
  return captured.id;
}

std::variant<int64_t, ir::ValueId> Recorder::read_size(SymInt size, Call& call) {
  call.foreign |= sizes_.is_foreign(size);
  size = sizes_.capture(size);
  if (!size.is_symbolic()) return size.bits();
  return sizes_.value_of(size);
}

ir::Operand Recorder::operand(const ValueRef& arg, bool aliased, Call& call) {
  switch (arg.type()) {
    case Type::kTensor: {
      const Tensor& tensor = arg.tensor();
      const bool literal = tensor.is_wrapped_number() && !aliased && !marks_.find(tensor) &&
                           !is_symbolic_number(tensor);
      if (literal) return Value(tensor);
      return read_tensor(tensor, call);
    }
    case Type::kTensorList: {
      ir::ValueList list;
      list.reserve(arg.tensors().size());
      for (const Tensor& tensor : arg.tensors()) {
        list.push_back(tensor.defined() ? std::optional(read_tensor(tensor, call)) : std::nullopt);
      }
      return list;
    }
    case Type::kSymInt: {
      const auto size = read_size(arg.sym_int(), call);
      if (const auto* id = std::get_if<ir::ValueId>(&size)) return *id;
      return Value(std::get<int64_t>(size));
    }
    case Type::kSymIntList: {
      ir::SizeList list;
      list.reserve(arg.sym_ints().size());
      for (const SymInt size : arg.sym_ints()) list.push_back(read_size(size, call));
      return list;
    }
    default:
      return Value(arg);
  }
}

Recorder::Call Recorder::begin(const Operator& op, ListRef<ValueRef> args) {
  Call call;
  call.operands.reserve(args.size());
  for (size_t i = 0; i < args.size(); ++i) {
    call.operands.push_back(operand(args[i], std::cmp_equal(op.schema().aliased, i), call));
    if (!writes(op, args, i)) continue;
    for_each_tensor(args[i], [&](const Tensor& tensor) {
      if (tensor.is_wrapped_number())
        fail("a trace cannot write to a wrapped number; clone it first");
      if (outside_.undoes_writes_to(tensor) && records_gradient(args)) {
        fail(
            "an isolated trace cannot undo a write that changes the history of a captured tensor; "
            "make that tensor an input");
      }
      outside_.before_write(tensor);
    });
  }
  return call;
}

Value Recorder::localize(const ValueRef& arg) {
  if (arg.type() == Type::kSymInt) return Value(ValueRef(sizes_.adopt(arg.sym_int())));
  if (arg.type() == Type::kSymIntList) {
    std::vector<SymInt> list;
    for (const SymInt size : arg.sym_ints()) list.push_back(sizes_.adopt(size));
    return Value(ValueRef(SymIntList(list)));
  }
  return map_tensors(arg, [&](const Tensor& tensor) {
    if (is_symbolic_number(tensor)) return wrap(sizes_.adopt(wrapped_value(tensor).sym_int()));
    const auto found = captured_.find(tensor.impl());
    return found != captured_.end() && found->second.local.defined() ? found->second.local : tensor;
  });
}

void Recorder::end(const Operator& op, Call call, ListRef<ValueRef> args, std::span<Value> results,
                   bool no_grad) {
  results = results.first(op.schema().results);
  // The tensors among the results, in the order of the node's.
  const auto each_tensor = [&](const auto& visit) {
    size_t item = results.size();
    for (size_t i = 0; i < results.size(); ++i) {
      const ValueRef result = results[i].ref();
      if (result.type() == Type::kTensor) visit(i, result.tensor());
      if (result.type() != Type::kTensorList) continue;
      for (const Tensor& tensor : result.tensors()) {
        if (tensor.defined()) visit(item, tensor);
        ++item;
      }
    }
  };

  infos_.clear();
  infos_.resize(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const ValueRef result = results[i].ref();
    if (result.is_number()) infos_[i].number = result.scalar();
    if (result.type() == Type::kTensorList) {
      infos_[i].number = result.tensors().size();
      infos_.resize(infos_.size() + result.tensors().size());
    }
    bool shared = false;
    for_each_tensor(result, [&](const Tensor& tensor) { shared |= needs_alias(tensor, op, args); });
    if (!shared) continue;
    results[i] = map_tensors(result, [&](const Tensor& tensor) {
      return needs_alias(tensor, op, args) ? alias_of(tensor) : tensor;
    });
  }
  each_tensor([&](size_t i, const Tensor& tensor) { infos_[i].meta = ir::meta_of(tensor); });
  const ir::Node& node = graph_.add_call(op, std::move(call.operands), infos_, no_grad);
  each_tensor([&](size_t i, const Tensor& tensor) {
    // State keeps the name of its constant.
    if (captured_.empty() || !captured_.contains(tensor.impl()))
      marks_.set(tensor, node.results[i]);
  });
}

}  // namespace opdock::tracing
