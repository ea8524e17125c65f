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

  struct Key {
    const void* owner;  ///< keeps one backend's keys apart from another's
    uint64_t source;    ///< the id of the storage that the state was derived from, or 0
    std::string_view bytes;
    bool operator==(const Key&) const = default;
  };

  static PreparedCache& instance();

  State find(const Key& key);
  void keep(const Key& key, State state);

  void drop_derived_from(uint64_t source) noexcept;
  void clear() noexcept;

 private:
  struct Entry {
    Key key;
    std::string bytes;  ///< what the key looks at
    State state;
  };
  using Entries = std::list<Entry>;
  struct Hash {
    size_t operator()(const Key& key) const {
      return std::hash<std::string_view>{}(key.bytes) + key.source;
    }
  };

  /// States are destroyed once the lock is gone, since that runs a plugin's code.
  void move_out(Entries::iterator entry, Entries& to) noexcept;

  std::mutex mutex_;
  Entries entries_;  // the most recently used first
  std::unordered_map<Key, Entries::iterator, Hash> by_key_;
  std::unordered_multimap<uint64_t, Entries::iterator> by_source_;
};

}  // namespace opdock
