// Precedence, which is settled whenever a registration starts or ends.
#include "table.hpp"

#include <opdock/device_calls.hpp>

#include <algorithm>
#include <optional>

namespace opdock {
namespace {

struct Tables {
  std::mutex mutex;
  std::vector<OperatorTable*> all;
  std::vector<Registration> fallbacks;
  uint64_t last_id = 0;
};

Tables& tables() {
  static auto* const instance = new Tables;
  return *instance;
}

/// The narrowest that covers the place, and of those the latest.
const Registration* best_of(const std::vector<Registration>& list, Key key, Place place,
                            bool composite = false) {
  const Registration* best = nullptr;
  for (const Registration& each : list) {
    const Place own = Place::of(each.key);
    if (each.key.key != key || each.key.composite != composite || !own.covers(place)) continue;
    if (best == nullptr || own.narrowness() >= Place::of(best->key).narrowness()) best = &each;
  }
  return best;
}

Resolved from(const Registration* source, unsigned flags = 0) {
  if (source == nullptr) return {};
  return {TableEntry(source->handler.cell(), flags), source};
}

Resolved from_fallback(Key key, Place place, unsigned flags = 0) {
  Resolved resolved = from(best_of(tables().fallbacks, key, place), flags);
  resolved.fallback = true;
  return resolved;
}

const Registration* composite_of(const OperatorTable& table) {
  return best_of(table.registrations, Key::kAutograd, {}, true);
}

bool expands_by_schema(const Schema& schema) {
  return schema.kind == OpKind::kComposite && !schema.whole;
}

Resolved generated_expansion() {
  return {TableEntry(builtin_decomposition(), TableEntry::kExpands)};
}

}  // namespace

std::mutex& OperatorTable::mutex() { return tables().mutex; }

Resolved OperatorTable::derivative(Place place) const {
  const Registration* own = best_of(registrations, Key::kAutograd, place);
  return own != nullptr ? from(own) : from_fallback(Key::kAutograd, place);
}

Resolved OperatorTable::resolve_backend(Place place) const {
  if (const Registration* own = best_of(registrations, Key::kBackend, place)) return from(own);
  const Schema& schema = op.schema();
  const Registration* composite = composite_of(*this);
  if (composite != nullptr && (!op.is_generated() || schema.kind == OpKind::kComposite)) {
    return from(composite, TableEntry::kExpands);
  }
  if (expands_by_schema(schema) && schema.kernel_signature.empty()) return generated_expansion();
  // Some plugin serves every generated kernel in host memory, but not each backend's own.
  const bool may_lack = schema.kind == OpKind::kKernel || schema.kind == OpKind::kPrimitive;
  const Resolved fallback =
      from_fallback(Key::kBackend, place, op.is_generated() ? TableEntry::kUnlessPlugin : 0);
  if (fallback.source != nullptr &&
      (!op.is_generated() || (may_lack && fallback.source->key.backend != nullptr))) {
    return fallback;
  }
  return {TableEntry(builtin_kernel())};
}

Resolved OperatorTable::resolve(Place place, size_t slot) const {
  if (!defined) return {TableEntry(slot == slot_of(Key::kBackend) ? builtin_kernel() : nullptr)};
  if (slot == slot_of(Key::kBackend)) return resolve_backend(place);
  const Registration* composite = composite_of(*this);
  if (slot == kDecompositionSlot) {
    if (composite != nullptr) return from(composite, TableEntry::kExpands);
    return functions(op).decompose != nullptr ? generated_expansion() : Resolved();
  }
  const auto key = static_cast<Key>(slot);
  const Registration* own = best_of(registrations, key, place);
  // A backend's own autograd key beats a decomposition, and that beats the alias.
  if (key == Key::kAutograd && (own == nullptr || own->key == kAutograd)) {
    if (composite != nullptr) return from(composite, TableEntry::kExpands);
    if (expands_by_schema(op.schema())) return generated_expansion();
  }
  return own != nullptr ? from(own) : from_fallback(key, place);
}

void OperatorTable::add_row(Place place) {
  Row* last = &any;
  for (; last->place != place; last = last->next) {
    if (last->next != nullptr) continue;
    auto* fresh = new Row{place};
    for (size_t slot = 0; slot <= kDecompositionSlot; ++slot) {
      fresh->entries[slot] = resolve(place, slot).entry;
    }
    last->next = fresh;
  }
}

void OperatorTable::refresh() {
  for (const auto* list : {&registrations, &tables().fallbacks}) {
    for (const Registration& each : *list) add_row(Place::of(each.key));
  }
  // A named backend serves some device too.
  for (const Row* named = &any; named != nullptr; named = named->next) {
    if (named->place.backend == nullptr) continue;
    names_backends = true;
    for (const Row* each = &any; each != nullptr; each = each->next) {
      add_row({each->place.device, named->place.backend});
    }
  }

  bool custom = patches > 0 || !op.is_generated() || device::any_opened();
  bool expands = false;
  for (Row* each = &any; each != nullptr; each = each->next) {
    for (size_t slot = 0; slot <= kDecompositionSlot; ++slot) {
      const Resolved resolved = resolve(each->place, slot);
      each->entries[slot].store(resolved.entry, std::memory_order_release);
      const bool first = slot == slot_of(Key::kAutograd);
      const bool expansion = first && resolved.entry.has(TableEntry::kExpands);
      expands |= expansion;
      // The typed function takes these steps itself, unless it is told to ask the table.
      const bool inlined =
          slot == slot_of(Key::kBackend) || expansion || (first && expands_by_schema(op.schema()));
      custom |= inlined && resolved.source != nullptr;
    }
  }
  may_expand.store(expands, std::memory_order_relaxed);
  op.keys_.store(custom ? Key::kBackend : KeySet(), std::memory_order_release);
}

void OperatorTable::open(Operator& op) {
  const std::scoped_lock lock(mutex());
  if (op.table_ == nullptr) op.table_ = tables().all.emplace_back(new OperatorTable(op));
  op.table_->defined = true;
  op.table_->refresh();
}

void OperatorTable::close(const Operator& op) {
  const std::scoped_lock lock(mutex());
  of(op).defined = false;
  of(op).refresh();
}

uint64_t OperatorTable::add(const Operator* op, const DispatchKey& key, const Handler& handler,
                            std::string origin) {
  const std::scoped_lock lock(mutex());
  const uint64_t id = ++tables().last_id;
  auto& list = op != nullptr ? of(*op).registrations : tables().fallbacks;
  list.push_back({id, key, handler, std::move(origin)});
  refresh_for(op);
  return id;
}

void OperatorTable::remove(const Operator* op, uint64_t id) {
  // The handler ends after the lock, since what it holds may end other registrations.
  std::optional<Handler> ended;
  const std::scoped_lock lock(mutex());
  auto& list = op != nullptr ? of(*op).registrations : tables().fallbacks;
  const auto found = std::ranges::find(list, id, &Registration::id);
  ended = found->handler;
  list.erase(found);
  refresh_for(op);
}

void OperatorTable::refresh_for(const Operator* op) {
  if (op != nullptr) {
    of(*op).refresh();
    return;
  }
  for (OperatorTable* table : tables().all) table->refresh();
}

void OperatorTable::refresh_all() {
  const std::scoped_lock lock(mutex());
  refresh_for(nullptr);
}

void OperatorTable::count_patch(int change) {
  const std::scoped_lock lock(mutex());
  patches += change;
  refresh();
}

}  // namespace opdock
