#include <opdock/fail.hpp>
#include <opdock/patch.hpp>

#include <ranges>

#include "table.hpp"

namespace opdock {
namespace {

TableEntry enter_source(const Operator& op, const DispatchKey& key) {
  const OperatorTable& table = OperatorTable::of(op);
  if (key.composite) return enter(table, {}, kDecompositionSlot);
  if (key != kAutograd) return enter(table, Place::of(key), slot_of(key.key));
  const std::scoped_lock lock(OperatorTable::mutex());
  const TableEntry entry = table.derivative({}).entry;
  if (entry.cell() != nullptr) entry.cell()->enter();
  return entry;
}

Handler handler_at(const Operator& op, const DispatchKey& key, bool& expands) {
  const TableEntry entry = enter_source(op, key);
  if (entry.cell() == nullptr)
    fail("{} has no entry at {} to patch with", op.name(), describe(key));
  expands = entry.has(TableEntry::kExpands);
  return Handler(entry.cell());
}

bool applies(const Patch::Entry& patch, Place call, size_t slot, TableEntry registered) {
  if (!patch.key.composite)
    return slot_of(patch.key.key) == slot && Place::of(patch.key).covers(call);
  return slot == kDecompositionSlot || slot == slot_of(Key::kAutograd) ||
         registered.has(TableEntry::kExpands);
}

/// A composite would expand before it got to a patch of its kernel, so that keeps it whole.
std::vector<Patch::Entry> with_composites_whole(const std::vector<Patch::Entry>& given) {
  std::vector<Patch::Entry> all;
  for (const Patch::Entry& entry : given) {
    if (entry.key.key != Key::kBackend || entry.expands) continue;
    const DispatchKey above(Key::kAutograd, entry.key.device, entry.key.backend);
    const TableEntry now =
        enter(OperatorTable::of(*entry.op), Place::of(above), slot_of(above.key));
    if (now.cell() != nullptr) now.cell()->leave();
    if (!now.has(TableEntry::kExpands)) continue;
    all.emplace_back(*entry.op, above, kAutograd).origin = entry.origin + ", to keep it whole";
  }
  all.insert(all.end(), given.begin(), given.end());
  return all;
}

}  // namespace

Patch::Entry::Entry(OperatorName of, DispatchKey at, const Handler& with, SourceLine written)
    : op(&of.find()), key(at), expands(at.composite), handler(with), origin(describe(written)) {
  check_registration(*op, key, handler);
}

Patch::Entry::Entry(OperatorName of, DispatchKey at, DispatchKey with, SourceLine written)
    : op(&of.find()),
      key(at),
      handler(handler_at(*op, with, expands)),
      origin(describe(written) + ", with " + describe(with)) {
  if (with.key != at.key && !expands) {
    fail("{}: a handler at {} cannot serve {}, since it would not redispatch from there",
         op->name(), describe(with), describe(at));
  }
  if (at.composite && !expands) fail("{}: only a decomposition can serve Composite", op->name());
}

Patch::Patch(const std::vector<Entry>& entries)
    : entries_(with_composites_whole(entries)), outer_(std::exchange(thread_state.patches, this)) {
  for (const Entry& entry : entries_) OperatorTable::of(*entry.op).count_patch(1);
}

Patch::~Patch() {
  // One that is held in a container may end before those that started after it.
  const Patch** link = &thread_state.patches;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link != nullptr) *link = outer_;
  for (const Entry& entry : entries_) OperatorTable::of(*entry.op).count_patch(-1);
}

const Patch::Entry* find_patch(const Operator& op, Place call, size_t slot, TableEntry registered) {
  for (const Patch* patch = thread_state.patches; patch != nullptr; patch = patch->outer()) {
    for (const Patch::Entry& entry : patch->entries() | std::views::reverse) {
      if (entry.op == &op && applies(entry, call, slot, registered)) return &entry;
    }
  }
  return nullptr;
}

}  // namespace opdock
