// What stands in for the generated functions of a plugin's operator.
#include <opdock/boxing.hpp>
#include <opdock/call/infer.hpp>
#include <opdock/call/launch.hpp>
#include <opdock/call/output.hpp>

#include "custom_operator.hpp"

namespace opdock::custom {
namespace {

using Function = void (*)(const CustomOperator& op, ListRef<ValueRef> args,
                          std::span<Value> results);

void adapter(const Operator& op, ListRef<ValueRef> args, Value* results,
             Operator::Typed typed) try {
  reinterpret_cast<Function>(typed)(static_cast<const CustomOperator&>(op),
                                    CompleteArguments(op, args), {results, op.schema().results});
} catch (Error& error) {
  error.blame(op.name());
  throw;
}

void store(std::vector<Tensor> tensors, std::span<Value> results) {
  for (size_t i = 0; i < results.size(); ++i) results[i] = std::move(tensors[i]);
}

const CustomOperator& plain_of(const CustomOperator& op) {
  return static_cast<const CustomOperator&>(plain_operator(op));
}

void decompose(const CustomOperator& op, ListRef<ValueRef> args, std::span<Value> results) {
  std::optional<call::PinScope> pin;
  if (op.schema().kind == OpKind::kComposite) pin.emplace(plain_of(op));
  if (op.schema().variant_of == nullptr) {
    store(expand_call(op, args), results);
    return;
  }
  const PlainCall plain = plain_call(op, args);
  call::assign(*plain.destination, expand_call(plain_of(op), plain.args())[0]);
  results[0] = *plain.destination;
}

void infer(const CustomOperator& op, ListRef<ValueRef> args, std::span<Value> results) {
  const Promise promise = apply_shape_rule(op, args);
  for (size_t i = 0; i < results.size(); ++i) results[i] = call::make(promise.results[i]);
}

void launch(const CustomOperator& op, const Tensor* into, ListRef<ValueRef> args,
            std::span<Value> results) {
  if (std::optional<std::vector<Tensor>> made = launch_call(op, args, into)) {
    store(std::move(*made), results);
  } else {
    call::decompose_call(op, into, args, results);
  }
}

KeySet keys_of(ListRef<ValueRef> args) {
  KeySet keys;
  for (const ValueRef& arg : args) {
    if (arg.type() == Type::kTensor) keys = keys | arg.tensor().keys();
    if (arg.type() == Type::kTensorList) keys = keys | call::keys_of(arg.tensors());
    keys = keys | call::fake_if(arg.is_symbolic());
  }
  return keys;
}

void run(const CustomOperator& op, ListRef<ValueRef> args, std::span<Value> results) {
  const codegen::Entry& entry = op.source.entry;
  call::load_backends();
  const KeySet keys = active_keys(op.keys() | keys_of(args));
  // A composite expands above the keys, unless the table may say otherwise.
  if (entry.expands_above_keys() ? keys.has(Key::kBackend) : !keys.empty()) {
    dispatch(op, keys, args, results);
  } else if (!entry.has_kernel() || !keys.empty()) {
    decompose(op, args, results);
  } else if (op.schema().variant_of == nullptr) {
    launch(op, nullptr, args, results);
  } else {
    const PlainCall plain = plain_call(op, args);
    launch(plain_of(op), plain.destination, plain.args(), results);
    results[0] = *plain.destination;
  }
}

Operator::Typed erased(Function function, bool present = true) {
  return present ? reinterpret_cast<Operator::Typed>(function) : nullptr;
}

}  // namespace

Operator::Functions functions_of(const CustomOperator& op) {
  const bool infers = op.schema().kind == OpKind::kKernel && op.schema().variant_of == nullptr;
  return {adapter, erased(run), erased(decompose, op.source.decomposes()), erased(infer, infers)};
}

}  // namespace opdock::custom
