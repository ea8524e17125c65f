// A device's buffers: which work uses each, and the cache that hands them out again.
#pragma once

#include <opdock/allocator.hpp>

#include <list>
#include <map>

#include "queue.hpp"

namespace opdock::device {

enum class Access : uint8_t { kRead, kWrite };

/// One buffer of a plugin's. Its record of uses goes with it from one tensor to the next.
class Block {
 public:
  Block(void* handle, uint64_t bytes) : handle_(handle), bytes_(bytes) {}

  void* handle() const { return handle_; }

  /// Makes the queue wait for the other queues' work that this access must follow.
  void order(Queue& queue, Access access) const;
  void note(Point point, Access access);
  /// The queues that have written to it, and may hold an error that spoils it.
  std::vector<Queue*> writers() const;

 private:
  friend class BlockCache;

  struct Use {
    Point last;
    uint64_t last_write;  ///< 0 if it only read
  };

  std::vector<Use> uses() const;
  bool is_free_for(const Queue& queue) const;

  void* handle_;
  uint64_t bytes_;
  std::list<Block>::iterator place_;
  mutable std::mutex mutex_;
  std::vector<Use> uses_;  ///< at most one for each queue
};

class BlockCache {
 public:
  struct GiveBack {
    BlockCache* cache;
    void operator()(Block* block) const noexcept { cache->give_back(*block); }
  };
  /// It may end while work is still queued on the block.
  using Lease = std::unique_ptr<Block, GiveBack>;

  explicit BlockCache(Unit& unit) : unit_(unit) {}

  /// A block of at least this size. When the device has no room, it frees the cache and retries.
  Lease lease(uint64_t bytes);
  /// Frees every cached block, once its work is done.
  void release();
  /// Frees the leased ones too. No work may be queued.
  void close();
  MemoryStats stats() const;

 private:
  Block* reuse(uint64_t least, uint64_t most);
  /// Null if the device has no room, and `why` is then its message.
  Block* allocate(uint64_t bytes, std::string& why);
  void give_back(Block& block) noexcept;

  Unit& unit_;
  mutable std::mutex mutex_;
  std::list<Block> all_;
  std::multimap<uint64_t, Block*> cached_;  ///< by size
  MemoryStats stats_;
};

/// One piece of work on a queue. Name its blocks and then queue it: they are marked when this ends.
class Work {
 public:
  explicit Work(Queue& queue) : queue_(queue) {}
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  ~Work();

  void* stream() const { return queue_.stream(); }
  void use(Block& block, Access access);
  /// The handle of a buffer for this work alone.
  void* scratch(uint64_t bytes);

 private:
  Queue& queue_;
  std::vector<std::pair<Block*, Access>> blocks_;
  std::vector<BlockCache::Lease> scratch_;
};

}  // namespace opdock::device
