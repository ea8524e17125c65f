#include "pool.hpp"

#include <opdock/allocator.hpp>
#include <opdock/fail.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace opdock {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool kPooling = false;  // reuse would hide a use after free
#else
constexpr bool kPooling = true;
#endif

/// Enough for the tensors and nodes of a backward pass over some hundred small operators.
constexpr size_t kBytesKeptPerList = size_t{128} << 10U;
constexpr size_t kHugePage = size_t{2} << 20U;
constexpr size_t kLargestBlock = size_t{1} << 47U;
constexpr size_t kMostBytesCached = size_t{1} << 30U;

constinit ThreadPool no_pool;
constinit thread_local bool thread_pool_made [[gnu::tls_model("initial-exec")]] = false;

/// Keeps a thread's pool until the thread ends.
class ThreadPoolOwner {
 public:
  ThreadPoolOwner() {
    thread_pool = new ThreadPool;
    thread_pool->open = true;
    for (size_t i = 1; i < std::size(thread_pool->lists); ++i) {
      thread_pool->lists[i].room = static_cast<uint32_t>(kBytesKeptPerList / (i * kBlockAlignment));
    }
  }
  ThreadPoolOwner(const ThreadPoolOwner&) = delete;
  ThreadPoolOwner& operator=(const ThreadPoolOwner&) = delete;
  ~ThreadPoolOwner() {
    if (thread_pool->parked != nullptr) release_storage(thread_pool->parked);
    for (ThreadPool::List& list : thread_pool->lists) {
      while (list.first != nullptr) free_to_system(std::exchange(list.first, list.first->next));
    }
    delete std::exchange(thread_pool, &no_pool);
  }
};

void* allocate_from_system(size_t bytes) {
  void* block = nullptr;
  const bool huge = bytes >= kHugePage;
  if (posix_memalign(&block, huge ? kHugePage : kBlockAlignment, bytes) != 0) return nullptr;
  if (huge) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

[[noreturn]] void fail_allocation(size_t bytes) {
  fail(ErrorCode::kOutOfMemory, "out of memory: cannot allocate {} bytes", bytes);
}

/// Blocks over kLargestSmallBlock, in four sizes for each power of two. A fresh block costs a page
/// fault for each page, which is more than most kernels spend on it.
class SharedPool {
 public:
  void* allocate(size_t wanted) {
    if (wanted > kLargestBlock) fail_allocation(wanted);
    const size_t bytes = block_size(wanted);
    void* block = take_cached(bytes);
    if (block != nullptr) return block;
    block = allocate_from_system(bytes);
    if (block == nullptr) {
      release_cached();
      block = allocate_from_system(bytes);
    }
    if (block == nullptr) fail_allocation(wanted);
    const std::scoped_lock lock(mutex_);
    stats_.in_use += bytes;
    peak_ = std::max(peak_, stats_.in_use);
    return block;
  }

  void free(void* block, size_t wanted) noexcept {
    const size_t bytes = block_size(wanted);
    const std::scoped_lock lock(mutex_);
    stats_.in_use -= bytes;
    if (!kPooling || bytes > kMostBytesCached) {
      free_to_system(block);
      return;
    }
    // Starting afresh at the limit drops the sizes that the program has stopped using.
    if (stats_.cached + bytes > std::clamp(4 * peak_, 64 * kHugePage, kMostBytesCached)) clear();
    stats_.cached += bytes;
    FreeBlock*& first = lists_[list_of(bytes)];
    first = new (block) FreeBlock{first};
  }

  void release_cached() {
    const std::scoped_lock lock(mutex_);
    clear();
  }

  MemoryStats stats() {
    const std::scoped_lock lock(mutex_);
    return stats_;
  }

 private:
  static size_t block_size(size_t wanted) {
    const size_t step = std::bit_floor(wanted) / 4;
    return kPooling ? (wanted + step - 1) & ~(step - 1) : wanted;
  }
  static size_t list_of(size_t bytes) {
    const auto width = static_cast<size_t>(std::bit_width(bytes));
    return (4 * width) + ((bytes >> (width - 3)) & 3U);
  }

  void* take_cached(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    FreeBlock*& first = lists_[list_of(bytes)];
    if (first == nullptr) return nullptr;
    stats_.cached -= bytes;
    stats_.in_use += bytes;
    return std::exchange(first, first->next);
  }

  void clear() noexcept {
    for (FreeBlock*& first : lists_) {
      while (first != nullptr) free_to_system(std::exchange(first, first->next));
    }
    stats_.cached = 0;
  }

  std::mutex mutex_;
  MemoryStats stats_;
  size_t peak_ = 0;
  FreeBlock* lists_[4 * 64] = {};
};

// It has no destructor to run, so tensors may outlive main.
constinit SharedPool shared_pool;

}  // namespace

constinit thread_local ThreadPool* thread_pool = &no_pool;

void* allocate_fresh_small(size_t bytes) {
  if (kPooling && !std::exchange(thread_pool_made, true)) {
    thread_local const ThreadPoolOwner owner;
  }
  void* block = allocate_from_system(bytes);
  if (block == nullptr) fail_allocation(bytes);
  return block;
}

void free_to_system(void* block) noexcept { std::free(block); }

void* allocate_block(size_t bytes) {
  if (bytes > kLargestSmallBlock) return shared_pool.allocate(bytes);
  return allocate_small(round_to_block(std::max<size_t>(bytes, 1)));
}

void free_block(void* block, size_t bytes) noexcept {
  if (bytes > kLargestSmallBlock) {
    shared_pool.free(block, bytes);
  } else {
    free_small(block, round_to_block(std::max<size_t>(bytes, 1)));
  }
}

MemoryStats memory_stats() { return shared_pool.stats(); }

void release_cached_memory() { shared_pool.release_cached(); }

}  // namespace opdock
