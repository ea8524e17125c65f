// The allocator's inside: per-thread lists of small blocks, and one shared pool of large ones.
#pragma once

#include <cstddef>
#include <cstdint>

namespace opdock {

inline constexpr size_t kBlockAlignment = 64;
inline constexpr size_t kLargestSmallBlock = 4096;

constexpr size_t round_to_block(size_t bytes) {
  return (bytes + kBlockAlignment - 1) & ~(kBlockAlignment - 1);
}

struct FreeBlock {
  FreeBlock* next;
};

struct Storage;

struct ThreadPool {
  struct List {
    FreeBlock* first = nullptr;
    uint32_t room = 0;  ///< how many more blocks it will keep
  };
  List lists[(kLargestSmallBlock / kBlockAlignment) + 1];
  /// One reference to a small storage, left by the last view that ended here for the next view of
  /// it to take. Counting it down and up again would cost more than the rest of a view. It holds
  /// nothing but a small block, as the lists do.
  Storage* parked = nullptr;
  bool open = false;
};

/// Gives up one reference.
void release_storage(Storage* storage) noexcept;

/// Before the thread's first allocation and after its end, this is a pool that keeps nothing.
extern constinit thread_local ThreadPool* thread_pool [[gnu::tls_model("initial-exec")]];

void* allocate_fresh_small(size_t bytes);
void free_to_system(void* block) noexcept;

/// `bytes` is a multiple of kBlockAlignment, up to kLargestSmallBlock.
inline void* allocate_small(size_t bytes) {
  ThreadPool::List& list = thread_pool->lists[bytes / kBlockAlignment];
  FreeBlock* block = list.first;
  if (block == nullptr) [[unlikely]] {
    return allocate_fresh_small(bytes);
  }
  list.first = block->next;
  ++list.room;
  return block;
}

/// Any thread may free a block.
inline void free_small(void* block, size_t bytes) noexcept {
  ThreadPool::List& list = thread_pool->lists[bytes / kBlockAlignment];
  if (list.room == 0) [[unlikely]] {
    free_to_system(block);
    return;
  }
  --list.room;
  static_cast<FreeBlock*>(block)->next = list.first;
  list.first = static_cast<FreeBlock*>(block);
}

/// A block of any size, aligned to kBlockAlignment. Free it with the same size.
void* allocate_block(size_t bytes);
void free_block(void* block, size_t bytes) noexcept;

}  // namespace opdock
