// The table as text.
#include <fmt/format.h>

#include <algorithm>

#include "table.hpp"

namespace opdock {
namespace {

std::string describe(const Operator& op, const Resolved& resolved) {
  if (resolved.source == nullptr) {
    if (!op.is_generated()) return "no kernel";
    const Schema& schema = op.schema();
    std::string_view what = schema.kind == OpKind::kView ? "view" : "plugin kernel";
    if (resolved.entry.has(TableEntry::kExpands) || schema.whole) what = "decomposition";
    return fmt::format("{} from {}", what, schema.origin);
  }
  const HandlerBody& body = resolved.source->handler.body();
  std::string_view what = body.signature != nullptr ? "typed kernel" : "boxed kernel";
  if (resolved.fallback) what = "fallback";
  if (body.boxed == nullptr) what = "fallthrough";
  return fmt::format("{} at {} from {}", what, describe(resolved.source->key),
                     resolved.source->origin);
}

/// A narrower row shows only what differs from the row for any call.
void add_row(std::string& text, const OperatorTable& table, Place place) {
  for (size_t slot = kKeyCount; slot-- > 0;) {
    const Resolved resolved = table.resolve(place, slot);
    if (resolved.entry.cell() == nullptr) continue;
    if (resolved.source != nullptr && Place::of(resolved.source->key) != place) continue;
    if (resolved.source == nullptr && place != Place()) continue;
    const DispatchKey key(static_cast<Key>(slot), place.device, place.backend);
    text += fmt::format("  {}: {}\n", describe(key), describe(table.op, resolved));
  }
}

}  // namespace

std::string dump_table(OperatorName op) {
  const Operator& found = op.find();
  const OperatorTable& table = OperatorTable::of(found);
  std::string text =
      fmt::format("{}\n  defined at {}\n", found.schema().signature, found.schema().origin);
  for (const Patch* patch = thread_state.patches; patch != nullptr; patch = patch->outer()) {
    for (const Patch::Entry& entry : patch->entries()) {
      if (entry.op != &found) continue;
      text += fmt::format("  {}: patch from {}\n", describe(entry.key), entry.origin);
    }
  }
  const std::scoped_lock lock(OperatorTable::mutex());
  std::vector<const Registration*> used;
  for (const Row* row = &table.any; row != nullptr; row = row->next) {
    add_row(text, table, row->place);
    for (size_t slot = 0; slot < kKeyCount; ++slot) {
      used.push_back(table.resolve(row->place, slot).source);
    }
  }
  for (const Registration& each : table.registrations) {
    if (std::ranges::find(used, &each) != used.end()) continue;
    text += fmt::format("  overridden: {}\n", describe(found, {TableEntry(), &each}));
  }
  return text;
}

std::string dump_table() {
  std::string text;
  for (const Operator* op : all_operators()) text += dump_table(*op);
  return text;
}

}  // namespace opdock
