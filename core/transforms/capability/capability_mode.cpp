#include <opdock/capability.hpp>
#include <opdock/fail.hpp>
#include <opdock/log.hpp>
#include <opdock/trace.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "example_call.hpp"
#include "support.hpp"

namespace opdock {
namespace {

bool has_fake(const ValueRef& value) {
  bool found = value.is_symbolic();
  for_each_tensor(value, [&](const Tensor& tensor) { found |= tensor.is_fake(); });
  return found;
}

}  // namespace

/// Sees the calls of one operator's decomposition: in a trial to judge them, and else to serve
/// them.
class CapabilityMode::Inside : public Mode {
 public:
  Inside(CapabilityMode& mode, const Inside* outer, const Operator& op, bool trial)
      : mode_(mode), outer_(outer), op_(&plain_operator(op)), trial_(trial) {}

  bool decompose(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
    const UseMode use(*this);
    return mode_.options_.decompositions.apply(op, args, results);
  }

  /// The operators that are being decomposed around a call.
  static std::vector<const Operator*> path(const Inside* innermost) {
    std::vector<const Operator*> ops;
    for (const Inside* each = innermost; each != nullptr; each = each->outer_) {
      ops.push_back(each->op_);
    }
    return ops;
  }

 private:
  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
    if (!trial_) {
      mode_.serve(this, op, args, results);
    } else if (mode_.rewrites(this, op, args) || supports(mode_.backend_, op, args)) {
      op.call(args, results);
    } else {
      fail(ErrorCode::kUnsupported, "backend \"{}\" does not support its call of {}",
           mode_.backend_.name, op.name());
    }
  }

  CapabilityMode& mode_;
  const Inside* outer_;
  const Operator* op_;
  bool trial_;
};

CapabilityMode::CapabilityMode(const Backend& backend, CapabilityOptions options)
    : backend_(backend), options_(std::move(options)) {}

void CapabilityMode::dispatch(const Operator& op, ListRef<ValueRef> args,
                              std::span<Value> results) {
  serve(nullptr, op, args, results);
}

void CapabilityMode::serve(const Inside* outer, const Operator& op, ListRef<ValueRef> args,
                           std::span<Value> results) {
  if (!rewrites(outer, op, args) || !Inside(*this, outer, op, false).decompose(op, args, results)) {
    op.call(args, results);
  } else if (!results.empty() && has_fake(results[0].ref()) &&
             std::ranges::none_of(args, has_fake) && !thread_state.included.has(Key::kFake)) {
    fail("its decomposition kept a fake tensor from its trial; make constants outside it");
  }
}

bool CapabilityMode::rewrites(const Inside* outer, const Operator& op, ListRef<ValueRef> args) {
  if (!options_.decompositions.contains(op)) return false;
  // An operator stays whole inside its own decomposition, so a table with a cycle still ends.
  std::vector<const Operator*> path = Inside::path(outer);
  if (std::ranges::find(path, &plain_operator(op)) != path.end()) return false;
  // A patch may change the answer, and ends with no notice.
  if (thread_state.patches != nullptr) return decide(outer, op, args);

  std::string key = fmt::format("{} ", op.index());
  for (const Operator* each : path) key += fmt::format("{} ", each->index());
  key += ':' + fingerprint(args);
  std::unique_lock lock(mutex_);
  if (const auto found = decisions_.find(key); found != decisions_.end()) return found->second;
  lock.unlock();
  const bool decision = decide(outer, op, args);
  lock.lock();
  if (decisions_.size() >= kMostDecisions) decisions_.clear();
  decisions_.emplace(std::move(key), decision);
  return decision;
}

bool CapabilityMode::decide(const Inside* outer, const Operator& op, ListRef<ValueRef> args) {
  const bool keeps =
      options_.keep ? options_.keep(op, args) : support_for(backend_, op, args) == Support::kWhole;
  if (keeps) return false;
  const ExampleArguments example(args);
  bool decomposed = false;
  // Each call is judged on its way into the trace, while its arguments are at hand.
  const auto trial = [&](TensorList /*none*/) {
    std::vector<Value> results(op.schema().results);
    decomposed = Inside(*this, outer, op, true).decompose(op, example, results);
    return std::vector<Tensor>();
  };
  try {
    trace(trial, {}, {.kind = TraceKind::kFake, .isolated = true});
  } catch (const Error& error) {
    log_message(LogLevel::kInfo, fmt::format("{} is not decomposed: {}", op.name(), error.what()));
  }
  return decomposed;
}

}  // namespace opdock
