#include "prepared_cache.hpp"

namespace opdock {

PreparedCache& PreparedCache::instance() {
  static auto* const cache = new PreparedCache;  // never ends: a global tensor may outlive main
  return *cache;
}

PreparedCache::State PreparedCache::find(const void* owner, std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find({owner, key});
  if (found == by_key_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->state;
}

void PreparedCache::keep(const void* owner, std::string_view key, State state, uint64_t source) {
  Entries dropped;
  const std::scoped_lock lock(mutex_);
  if (by_key_.contains({owner, key})) return;  // another thread was first
  entries_.push_front({owner, std::string(key), std::move(state), source});
  by_key_.emplace(Key{owner, entries_.front().key}, entries_.begin());
  if (source != 0) by_source_.emplace(source, entries_.begin());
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
  by_key_.erase({entry->owner, entry->key});
  for (auto [at, end] = by_source_.equal_range(entry->source); at != end; ++at) {
    if (at->second != entry) continue;
    by_source_.erase(at);
    break;
  }
  to.splice(to.end(), entries_, entry);
}

}  // namespace opdock
