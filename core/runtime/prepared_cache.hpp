#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace opdock {

/// What kernels have prepared for later calls. The entry used longest ago goes first. A call holds
/// a reference to each state that it uses, so none is destroyed under it.
class PreparedCache {
 public:
  static constexpr size_t kMostEntries = 4096;
  using State = std::shared_ptr<void>;

  static PreparedCache& instance();

  /// `owner` keeps one backend's keys apart from another's.
  State find(const void* owner, std::string_view key);
  /// `source` is the id of the storage that the state was derived from, or 0.
  void keep(const void* owner, std::string_view key, State state, uint64_t source);

  void drop_derived_from(uint64_t source) noexcept;
  void clear() noexcept;

 private:
  struct Entry {
    const void* owner;
    std::string key;
    State state;
    uint64_t source;
  };
  using Entries = std::list<Entry>;
  using Key = std::pair<const void*, std::string_view>;
  struct Hash {
    size_t operator()(const Key& key) const { return std::hash<std::string_view>{}(key.second); }
  };

  /// States are destroyed once the lock is gone, since that runs a plugin's code.
  void move_out(Entries::iterator entry, Entries& to) noexcept;

  std::mutex mutex_;
  Entries entries_;  // the most recently used first
  std::unordered_map<Key, Entries::iterator, Hash> by_key_;
  std::unordered_multimap<uint64_t, Entries::iterator> by_source_;
};

}  // namespace opdock
