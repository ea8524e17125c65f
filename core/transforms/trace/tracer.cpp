#include "tracer.hpp"

#include <opdock/fail.hpp>
#include <opdock/library.hpp>
#include <opdock/map_tensors.hpp>
#include <opdock/ops.hpp>

namespace opdock {
namespace {

void on_call(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  if (thread_state.tracers != nullptr) {
    thread_state.tracers->call(op, args, results);
    return;
  }
  for (const ValueRef& arg : args) {
    for_each_tensor(arg, [](const Tensor& tensor) {
      if (!tracing::is_traced(tensor)) return;
      fail(
          "another thread is tracing this tensor, and would miss the call; give this thread its "
          "state with UseThreadState");
    });
  }
  redispatch(op, args, results);
}

[[maybe_unused]] const Library& registration = builtin_library().fallback(Key::kTracer, on_call);

}  // namespace

void Tracer::add_alias(const Tensor& alias, const Tensor& tensor) {
  for (Tracer* each = this; each != nullptr; each = each->outer_) {
    const std::scoped_lock lock(each->mutex_);
    each->recorder_.add_alias(alias, tensor);
  }
}

void Tracer::call(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  // The host data stays a constant, which each replay copies.
  if (&op == &ops::aten::lift_fresh && !tracing::is_traced(args[0].tensor())) {
    call(ops::aten::lift_fresh_copy, args, results);
    return;
  }
  if (!decompositions_.empty() && decompositions_.apply(op, args, results)) return;
  std::unique_lock lock(mutex_);
  tracing::Recorder::Call call = recorder_.begin(op, args);
  lock.unlock();
  if (call.foreign) {
    record_foreign(op, std::move(call), args, results);
  } else {
    record(op, std::move(call), args, results);
  }
}

void Tracer::record(const Operator& op, tracing::Recorder::Call call, ListRef<ValueRef> args,
                    std::span<Value> results) {
  if (outer_ == nullptr) {
    redispatch(op, args, results);
  } else {
    ThreadState state = thread_state;
    state.tracers = outer_;
    const UseThreadState below(state);
    outer_->call(op, args, results);
  }
  const std::scoped_lock lock(mutex_);
  recorder_.end(op, std::move(call), args, results, began_with_grad_ && thread_state.no_grad);
}

void Tracer::record_foreign(const Operator& op, tracing::Recorder::Call call,
                            ListRef<ValueRef> args, std::span<Value> results) {
  Value owners[kMaxArguments];
  ValueRef local[kMaxArguments];
  for (size_t i = 0; i < args.size(); ++i) {
    const std::scoped_lock lock(mutex_);
    owners[i] = recorder_.localize(args[i]);
    local[i] = owners[i].ref();
  }
  record(op, std::move(call), {local, args.size()}, results);
  const int aliased = op.schema().aliased;
  if (aliased >= 0 && op.schema().results == 1 && writes(op, args, aliased)) {
    results[0] = Value(args[aliased]);
  }
}

SymInt Tracer::handle(SymOp op, SymInt a, SymInt b) {
  // Inside a nested trace, the symbols are that one's.
  if (thread_state.tracers != this) return SymInt::apply(op, a, b);
  std::unique_lock lock(mutex_);
  a = recorder_.sizes().capture(a);
  b = recorder_.sizes().capture(b);
  lock.unlock();
  const SymInt result = SymInt::apply(op, a, b);
  if (result.is_symbolic() && !thread_state.excluded.has(Key::kTracer)) {
    lock.lock();
    recorder_.sizes().note({op, a, b}, result);
  }
  return result;
}

}  // namespace opdock
