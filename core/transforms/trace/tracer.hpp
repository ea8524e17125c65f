#pragma once

#include <opdock/size_mode.hpp>
#include <opdock/trace.hpp>

#include <mutex>

#include "recorder.hpp"

namespace opdock {

/// What `thread_state.tracers` points to. It gets the calls that reach kTracer and the arithmetic
/// on symbolic sizes, from any thread.
class Tracer final : public SizeMode {
 public:
  /// `outer`, if there is one, gets each call after this.
  Tracer(Tracer* outer, const DecompositionTable& decompositions, bool undoes_writes)
      : outer_(outer), decompositions_(decompositions), recorder_(undoes_writes) {}

  /// For the time before and after the traced function.
  tracing::Recorder& recorder() { return recorder_; }
  /// Tells this and the outer traces that `alias` stands for `tensor`.
  void add_alias(const Tensor& alias, const Tensor& tensor);

  void call(const Operator& op, ListRef<ValueRef> args, std::span<Value> results);
  SymInt handle(SymOp op, SymInt a, SymInt b) override;

 private:
  void record(const Operator& op, tracing::Recorder::Call call, ListRef<ValueRef> args,
              std::span<Value> results);
  void record_foreign(const Operator& op, tracing::Recorder::Call call, ListRef<ValueRef> args,
                      std::span<Value> results);

  Tracer* outer_;
  const DecompositionTable& decompositions_;
  /// Nodes say only what the function itself switched off.
  bool began_with_grad_ = !thread_state.no_grad;
  std::mutex mutex_;
  tracing::Recorder recorder_;
};

}  // namespace opdock
