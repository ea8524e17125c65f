// A call's way through the table.
#include <opdock/device_calls.hpp>
#include <opdock/fail.hpp>
#include <opdock/patch.hpp>
#include <opdock/router.hpp>

#include <algorithm>

#include "call_device.hpp"
#include "table.hpp"

namespace opdock {
namespace {

[[noreturn, gnu::cold]] void fail_no_kernel(const OperatorTable& table) {
  if (!table.defined) fail(ErrorCode::kUnavailable, "the Library that defined it has ended");
  std::string keys;
  {
    const std::scoped_lock lock(OperatorTable::mutex());
    for (const Registration& each : table.registrations) {
      keys += (keys.empty() ? "" : ", ") + describe(each.key);
    }
  }
  fail(ErrorCode::kUnsupported,
       "no kernel serves this call{}; register one for its device, its backend or kComposite",
       keys.empty() ? "" : " (there are kernels at " + keys + ")");
}

void run_decomposition(void* /*callable*/, const Operator& op, ListRef<ValueRef> args,
                       std::span<Value> results) {
  const Operator::Functions& functions = OperatorTable::functions(op);
  functions.adapter(op, args, results.data(), functions.decompose);
}

void run_kernel(void* /*callable*/, const Operator& op, ListRef<ValueRef> args,
                std::span<Value> results) {
  const Schema& schema = op.schema();
  if (op.is_generated() &&
      (schema.kind != OpKind::kComposite || !schema.kernel_signature.empty())) {
    const KeyScope off({}, KeySet::from_the_top_to(Key::kBackend));
    op.call(args, results);
  } else if (op.has_decomposition()) {
    op.decompose(args, results);
  } else {
    fail_no_kernel(OperatorTable::of(op));
  }
}

constinit HandlerCell kernel_cell{true, 0, {run_kernel}};
constinit HandlerCell decomposition_cell{true, 0, {run_decomposition}};

KeySet keys_of(ListRef<ValueRef> args) {
  KeySet keys;
  for (const ValueRef& arg : args) {
    if (arg.type() == Type::kTensor) keys = keys | arg.tensor().keys();
    if (arg.type() == Type::kTensorList) keys = keys | call::keys_of(arg.tensors());
    if (arg.is_symbolic()) keys = keys | Key::kFake;
  }
  return keys;
}

/// Inside a CallScope. With no device open, an argument may still name a type for a C++ kernel.
Device device_of(ListRef<ValueRef> args) {
  if (device::any_opened()) return default_device();
  const auto* named = std::ranges::find(args, Type::kDevice, &ValueRef::type);
  return named != args.end() ? named->device() : kHost;
}

/// Left open where no entry depends on it.
[[gnu::always_inline]] inline Place place_of(const OperatorTable& table, ListRef<ValueRef> args) {
  const bool patched = thread_state.patches != nullptr;
  if (!patched && table.any.next.load(std::memory_order_relaxed) == nullptr) return {};
  const Device device = device_of(args);
  Place place{device.type};
  if (patched || table.names_backends.load(std::memory_order_relaxed)) {
    place.backend = Router::current().preferred(plain_operator(table.op), device).interned_name;
  }
  return place;
}

[[gnu::noinline]] TableEntry enter_patch(const OperatorTable& table, Place call, size_t slot) {
  const Patch::Entry* patch =
      find_patch(table.op, call, slot, table.row(call).entries[slot].load());
  if (patch == nullptr) return {};
  patch->handler.cell()->enter();
  return TableEntry(patch->handler.cell(),
                    TableEntry::kPatch | (patch->expands ? TableEntry::kExpands : 0));
}

[[gnu::always_inline]] inline TableEntry enter_inline(const OperatorTable& table, Place call,
                                                      size_t slot) {
  if (thread_state.patches != nullptr) [[unlikely]] {
    if (const TableEntry patch = enter_patch(table, call, slot); patch.cell() != nullptr) {
      return patch;
    }
  }
  const std::atomic<TableEntry>& source = table.row(call).entries[slot];
  for (;;) {
    const TableEntry entry = source.load(std::memory_order_acquire);
    HandlerCell* cell = entry.cell();
    if (cell == nullptr || cell->permanent) return entry;
    if (!cell->try_enter()) continue;
    // The cell may have been given up, and reused for another function, since it was read.
    if (source.load(std::memory_order_acquire) == entry) return entry;
    cell->leave();
  }
}

/// Null for a fallthrough.
[[gnu::always_inline]] inline HandlerCell* callable(TableEntry entry) {
  HandlerCell* cell = entry.cell();
  if (cell == nullptr || cell->body.boxed != nullptr) return cell;
  cell->leave();
  return nullptr;
}

void require_real(ListRef<ValueRef> args) {
  if (!keys_of(args).has(Key::kFake)) return;
  fail("an argument is fake or symbolic, which no kernel can read; register one at kFake");
}

[[gnu::always_inline]] inline void check_results(const Operator& op,
                                                 std::span<const Value> results) {
  const Schema& schema = op.schema();
  for (size_t i = 0; i < schema.results; ++i) {
    const Type wanted = schema.other_results.empty() ? Type::kTensor : schema.other_results[i].type;
    const Type given = results[i].ref().type();
    if (given == wanted || (given == Type::kSymInt && wanted == Type::kInt)) continue;
    fail("a handler gave {} for result {}, which must be {}", name(given), i, name(wanted));
  }
}

struct Choice {
  HandlerCell* cell;
  KeySet key;  ///< empty for a decomposition
};

/// `keys` are all that the call has, so that it is known whether a key was passed on the way.
[[gnu::always_inline]] inline Choice choose_backend(const OperatorTable& table, Place place,
                                                    KeySet keys, ListRef<ValueRef> args) {
  if (keys.has(Key::kFake)) require_real(args);
  const TableEntry entry = enter_inline(table, place, slot_of(Key::kBackend));
  HandlerCell* cell = callable(entry);
  if (cell != nullptr && entry.has(TableEntry::kUnlessPlugin)) {
    const Operator& plain = plain_operator(table.op);
    if (Router::current().preferred(plain, device_of(args)).kernel(plain) != nullptr) {
      std::exchange(cell, nullptr)->leave();
    }
  }
  if (cell == nullptr) return {&kernel_cell, Key::kBackend};
  const bool expands = entry.has(TableEntry::kExpands) && keys.without(Key::kBackend).empty() &&
                       table.may_expand.load(std::memory_order_relaxed);
  return {cell, expands ? KeySet() : Key::kBackend};
}

[[gnu::always_inline]] inline Choice choose(const Operator& op, KeySet keys,
                                            ListRef<ValueRef> args) {
  const OperatorTable& table = OperatorTable::of(op);
  const Place place = place_of(table, args);
  KeySet left = keys.without(Key::kBackend);
  const bool patched = thread_state.patches != nullptr;
  // With no key above the backend, a backend's own kernel beats the registered decomposition.
  if (patched || (!left.empty() && table.may_expand.load(std::memory_order_relaxed))) {
    const TableEntry first = enter(table, place, slot_of(Key::kAutograd));
    if (first.has(TableEntry::kExpands) && (!left.empty() || first.has(TableEntry::kPatch))) {
      return {first.cell(), {}};
    }
    if (first.cell() != nullptr) first.cell()->leave();
  }
  for (; !left.empty(); left = left.without(left.top())) {
    if (HandlerCell* cell = callable(enter_inline(table, place, slot_of(left.top())))) {
      return {cell, left.top()};
    }
  }
  return choose_backend(table, place, keys, args);
}

}  // namespace

constinit thread_local ThreadState thread_state;

HandlerCell* builtin_kernel() { return &kernel_cell; }
HandlerCell* builtin_decomposition() { return &decomposition_cell; }

TableEntry enter(const OperatorTable& table, Place call, size_t slot) {
  return enter_inline(table, call, slot);
}

CallScope::CallScope(const Operator& op, ListRef<ValueRef> args) {
  if (!device::any_opened()) return;
  thread_state.device = device_of_call(op, args);
  if (called_ == nullptr) thread_state.called = &op;
}

Stop::Stop(const Operator& op, KeySet keys, ListRef<ValueRef> args)
    : scope_(op, args),
      included_(thread_state.included),
      excluded_(thread_state.excluded),
      current_(thread_state.current) {
  const Choice choice = choose(op, keys, args);
  cell_ = choice.cell;
  body_ = &cell_->body;
  thread_state.current = choice.key;
  if (cell_ == &kernel_cell || cell_ == &decomposition_cell) thread_state.in_decomposition = true;
  if (choice.key.empty()) return;
  const KeySet above = KeySet::above(choice.key.top());
  thread_state.included = included_.without(above & Key::kFake);
  thread_state.excluded = (excluded_ | above).without(Key::kFake);
}

Stop::~Stop() {
  thread_state.included = included_;
  thread_state.excluded = excluded_;
  thread_state.current = current_;
  cell_->leave();
}

[[gnu::flatten]] void dispatch(const Operator& op, KeySet keys, ListRef<ValueRef> args,
                               std::span<Value> results) {
  const Stop stop(op, keys, args);
  stop.body().boxed(stop.body().callable, op, args, results);
  check_results(op, results);
}

void dispatch_boxed(const Operator& op, ListRef<ValueRef> args, Value* results,
                    Operator::Typed /*typed*/) try {
  const CompleteArguments complete(op, args);
  dispatch(op, active_keys(keys_of(complete)), complete, {results, op.schema().results});
} catch (Error& error) {
  error.blame(op.name());
  throw;
}

void redispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  if (thread_state.current.empty()) {
    fail("{} cannot be redispatched here; redispatch is for a handler at a key", op.name());
  }
  const Key current = thread_state.current.top();
  const KeyScope below({}, KeySet::from_the_top_to(std::max(current, Key::kFake)));
  if (current > Key::kFake) {
    op.call(args, results);
    return;
  }
  op.require_room(results);
  const CompleteArguments complete(op, args);
  require_real(complete);
  if (current == Key::kFake) {
    op.call(complete, results);
  } else {
    const CallScope scope(op, complete);
    thread_state.in_decomposition = true;
    run_kernel(nullptr, op, complete, results);
  }
}

CppEntry cpp_entry(const Operator& op) {
  const Choice choice = choose(op, {}, {});
  choice.cell->leave();
  if (choice.cell == &kernel_cell || choice.cell == &decomposition_cell) return CppEntry::kNone;
  if (choice.key.empty()) return CppEntry::kDecomposition;
  const OperatorTable& table = OperatorTable::of(op);
  const TableEntry entry = enter(table, place_of(table, {}), slot_of(Key::kBackend));
  if (entry.cell() != nullptr) entry.cell()->leave();
  return entry.has(TableEntry::kUnlessPlugin) ? CppEntry::kFallback : CppEntry::kKernel;
}

bool Operator::has_decomposition() const {
  const TableEntry entry = enter(*table_, {}, kDecompositionSlot);
  if (entry.cell() == nullptr) return false;
  entry.cell()->leave();
  return true;
}

void Operator::decompose(ListRef<ValueRef> args, std::span<Value> results) const try {
  require_room(results);
  const CompleteArguments complete(*this, args);
  HandlerCell* cell = enter(*table_, {}, kDecompositionSlot).cell();
  if (cell == nullptr) fail(ErrorCode::kUnsupported, "it has no decomposition");
  const Handler held(cell);
  const CallScope scope(*this, complete);
  if (cell == &decomposition_cell) thread_state.in_decomposition = true;
  cell->body.boxed(cell->body.callable, *this, complete, results);
} catch (Error& error) {
  error.blame(name());
  throw;
}

}  // namespace opdock
