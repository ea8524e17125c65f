#include "prepared_cache.hpp"

namespace opdock {

PreparedCache& PreparedCache::instance() {
  static auto* const cache = new PreparedCache;  // never ends: a global tensor may outlive main
  return *cache;
}

PreparedCache::State PreparedCache::find(const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->state;
}

void PreparedCache::keep(const Key& key, State state) {
  Entries dropped;
  const std::scoped_lock lock(mutex_);
  if (by_key_.contains(key)) return;  // another thread was first
  Entry& entry = entries_.emplace_front(Entry{key, std::string(key.bytes), std::move(state)});
  entry.key.bytes = entry.bytes;
  by_key_.emplace(entry.key, entries_.begin());
  if (key.source != 0) by_source_.emplace(key.source, entries_.begin());
  if (entries_.size() > kMostEntries) move_out(std::prev(entries_.end()), dropped);
}

void PreparedCache::drop_derived_from(uint64_t source) noexcept {
  Entries dropped;
  const std::scoped_lock lock(mutex_);
  for (auto at = by_source_.find(source); at != by_source_.end(); at = by_source_.find(source)) {
    move_out(at->second, dropped);
  }
}

void PreparedCache::clear() noexcept {
  Entries dropped;
  const std::scoped_lock lock(mutex_);
  while (!entries_.empty()) move_out(entries_.begin(), dropped);
}

void PreparedCache::move_out(Entries::iterator entry, Entries& to) noexcept {
  by_key_.erase(entry->key);
  for (auto [at, end] = by_source_.equal_range(entry->key.source); at != end; ++at) {
    if (at->second != entry) continue;
    by_source_.erase(at);
    break;
  }
  to.splice(to.end(), entries_, entry);
}

}  // namespace opdock
