// The kSubclass key: it finds a call's handler, and keeps what the schema promises of the results.
#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/library.hpp>
#include <opdock/ops.hpp>

#include <algorithm>

#include "record.hpp"

namespace opdock {
namespace {

/// Turns a handler that calls an operator on its own tensors, for ever, into an error.
class Depth {
 public:
  Depth() {
    if (depth_ == kDeepest) {
      fail(
          "subclass handlers are {} calls deep; for a call on its own tensors, a handler must use "
          "call_default or DefaultBehaviour",
          kDeepest);
    }
    ++depth_;
  }
  Depth(const Depth&) = delete;
  Depth& operator=(const Depth&) = delete;
  ~Depth() { --depth_; }

 private:
  static constexpr int kDeepest = 100;
  static inline thread_local int depth_ = 0;
};

/// Counts a write to each subclass tensor that the call writes to, unless the handler's calls do.
class Writes {
 public:
  Writes(const Operator& op, ListRef<ValueRef> args) {
    if (&op == &ops::aten::detach_) return;  // it changes no element
    for (size_t i = 0; i < args.size(); ++i) {
      if (!writes(op, args, i)) continue;
      for_each_tensor(args[i], [&](const Tensor& tensor) {
        if (record_of(tensor) == nullptr) return;
        if (tensor.is_read_only()) tensor.note_write();  // throws, before the handler writes
        versions_.emplace_back(&tensor, tensor.version());
      });
    }
  }

  void note() const {
    for (const auto& [tensor, before] : versions_) {
      if (tensor->version() == before) tensor->note_write();
    }
  }

 private:
  std::vector<std::pair<const Tensor*, uint64_t>> versions_;
};

/// One for each kind, in the order of the arguments.
std::vector<Subclass*> handlers_of(ListRef<ValueRef> args) {
  std::vector<Subclass*> handlers;
  for (const ValueRef& arg : args) {
    for_each_tensor(arg, [&](const Tensor& tensor) {
      Subclass* handler = subclass_of(tensor);
      const auto covers = [&](const Subclass* earlier) { return earlier->same_kind(*handler); };
      if (handler != nullptr && std::ranges::none_of(handlers, covers)) handlers.push_back(handler);
    });
  }
  return handlers;
}

[[noreturn]] void fail_view(const Tensor& result, const Tensor& base) {
  fail(
      "the subclass's handler gave {}, which is not this view of {}; for a wrapper it must give a "
      "wrapper of the inner tensors' views, and for an alias a view of the plain tensor",
      describe(result), describe(base));
}

/// Makes a handler's result the view of `base` that autograd takes it for: over the same storage,
/// and so with the same version, and of the same family.
Tensor as_view(const Operator& op, ListRef<ValueRef> args, const Tensor& base, Tensor result) {
  if (!result.defined()) fail("the subclass's handler gave None for a view of {}", describe(base));
  Value outer;
  if (op.is_generated()) {
    const OuterOnly scope;
    op.call(args, {&outer, 1});
  } else {
    outer =
        make_fake_view(base, result.sym_sizes(), result.sym_strides(), result.sym_storage_offset());
  }
  if (outer.tensor().RawTensor::sizes() != result.RawTensor::sizes()) fail_view(result, base);
  if (result.is_same(base)) return result;
  const SubclassRecord* record = record_of(result);
  if (record != nullptr && !record->plain.defined() && !record_of(base)->plain.defined()) {
    return with_record(outer.take_tensor(), record->handler);
  }
  if (!result.shares_storage(base)) fail_view(result, base);
  result.impl()->family = outer.tensor().impl()->family;
  return result;
}

void call_subclass(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  const std::vector<Subclass*> handlers = handlers_of(args);
  if (handlers.empty()) {
    redispatch(op, args, results);
    return;
  }
  const Schema& schema = op.schema();
  results = results.first(schema.results);
  const Depth depth;
  const Writes written(op, args);
  if (std::ranges::none_of(handlers, [&](Subclass* h) { return h->dispatch(op, args, results); })) {
    fail(ErrorCode::kUnsupported, "each subclass among the arguments of {} declined the call",
         op.name());
  }
  written.note();

  if (schema.aliased < 0 || args[schema.aliased].type() != Type::kTensor) return;
  const Tensor& aliased = args[schema.aliased].tensor();
  if (schema.arguments[schema.aliased].alias == Alias::kWritten) {
    results[0] = aliased;
  } else if (schema.kind == OpKind::kView ||
             (!op.is_generated() && schema.results == 1 && schema.other_results.empty() &&
              record_of(aliased) != nullptr && !record_of(aliased)->plain.defined())) {
    results[0] = as_view(op, args, aliased, results[0].take_tensor());
  }
}

[[maybe_unused]] const Library& registered =
    builtin_library().fallback(Key::kSubclass, call_subclass);

}  // namespace
}  // namespace opdock
