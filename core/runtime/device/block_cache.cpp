#include "block_cache.hpp"

#include <opdock/device_calls.hpp>
#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "../host.hpp"
#include "driver.hpp"

namespace opdock::device {
namespace {

constexpr uint64_t kLargestBlock = uint64_t{1} << 62U;

/// Eight sizes for each power of two, so that a tensor that grows by steps finds blocks to reuse.
uint64_t size_class(uint64_t bytes) {
  constexpr uint64_t kLeastStep = 64;
  const uint64_t step = std::max(std::bit_floor(bytes) / 8, kLeastStep);
  return (bytes + step - 1) / step * step;
}

}  // namespace

std::vector<Block::Use> Block::uses() const {
  const std::scoped_lock lock(mutex_);
  return uses_;
}

void Block::order(Queue& queue, Access access) const {
  if (is_free_for(queue)) return;
  for (const Use& use : uses()) {
    queue.wait_for({use.last.queue, access == Access::kWrite ? use.last.number : use.last_write});
  }
}

void Block::note(Point point, Access access) {
  const std::scoped_lock lock(mutex_);
  if (access == Access::kWrite) {
    // Whoever waits for this write waits for all that it followed.
    std::erase_if(uses_, [&](const Use& use) {
      return use.last.queue != point.queue && point.queue->follows(use.last);
    });
  }
  auto own = std::ranges::find(uses_, point.queue, [](const Use& use) { return use.last.queue; });
  if (own == uses_.end()) own = uses_.insert(own, {point, 0});
  own->last.number = std::max(own->last.number, point.number);
  if (access == Access::kWrite) own->last_write = own->last.number;
}

std::vector<Queue*> Block::writers() const {
  std::vector<Queue*> queues;
  for (const Use& use : uses()) {
    if (use.last_write != 0) queues.push_back(use.last.queue);
  }
  return queues;
}

bool Block::is_free_for(const Queue& queue) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(uses_, [&](const Use& use) { return queue.follows(use.last); });
}

BlockCache::Lease BlockCache::lease(uint64_t bytes) {
  unit_.driver.require_open();
  const uint64_t limit = unit_.info.max_buffer_bytes;
  if (limit != 0 && bytes > limit) {
    throw BufferTooLarge(fmt::format(
        "a tensor of {} bytes is over the limit of {} for one buffer on {}; split it or keep it "
        "on the host",
        bytes, limit, describe(unit_.device)));
  }
  const uint64_t least = std::clamp<uint64_t>(bytes, 1, kLargestBlock);
  const uint64_t rounded = std::min(size_class(least), limit != 0 ? limit : UINT64_MAX);
  std::string why;
  Block* block = reuse(least, rounded);
  if (block == nullptr) block = allocate(rounded, why);
  if (block == nullptr) {
    release();
    block = allocate(rounded, why);
  }
  if (block == nullptr && least < rounded) block = allocate(least, why);
  if (block == nullptr) {
    fail(ErrorCode::kOutOfMemory,
         "{} has no room for {} more bytes beside the {} in use ({}); free some tensors or use "
         "smaller ones",
         describe(unit_.device), bytes, stats().in_use, why);
  }
  return {block, {this}};
}

Block* BlockCache::reuse(uint64_t least, uint64_t most) {
  const Queue& queue = unit_.current_queue();
  const std::scoped_lock lock(mutex_);
  const auto first = cached_.lower_bound(least);
  const auto end = cached_.upper_bound(most);
  if (first == end) return nullptr;
  // Any would do, but one that is busy on another stream makes this one wait.
  auto found =
      std::find_if(first, end, [&](const auto& each) { return each.second->is_free_for(queue); });
  if (found == end) found = first;
  Block* block = found->second;
  cached_.erase(found);
  stats_.cached -= block->bytes_;
  stats_.in_use += block->bytes_;
  return block;
}

Block* BlockCache::allocate(uint64_t bytes, std::string& why) {
  const Driver& driver = unit_.driver;
  void* handle = nullptr;
  OpdockStatus status = driver.table.allocate(driver.state, unit_.device.index, bytes, &handle);
  if (status != nullptr && status->code == OPDOCK_OUT_OF_MEMORY) {
    why = take_error(status).what();
    return nullptr;
  }
  unit_.check(status, "allocate");
  if (handle == nullptr) {
    fail(ErrorCode::kInternal, "{} gave a null handle and no error; fix its `allocate`",
         describe(unit_.device));
  }
  const std::scoped_lock lock(mutex_);
  Block& block = all_.emplace_front(handle, bytes);
  block.place_ = all_.begin();
  stats_.in_use += bytes;
  return &block;
}

void BlockCache::give_back(Block& block) noexcept {
  const std::scoped_lock lock(mutex_);
  if (unit_.driver.is_closed()) return;
  cached_.emplace(block.bytes_, &block);
  stats_.in_use -= block.bytes_;
  stats_.cached += block.bytes_;
}

void BlockCache::release() {
  std::list<Block> freed;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [bytes, block] : cached_) freed.splice(freed.end(), all_, block->place_);
    cached_.clear();
    stats_.cached = 0;
  }
  for (const Block& block : freed) {
    for (const Block::Use& use : block.uses_) {
      if (!use.last.queue->has_finished(use.last.number)) use.last.queue->drain();
    }
    unit_.driver.table.free(unit_.driver.state, unit_.device.index, block.handle_);
  }
}

void BlockCache::close() {
  const std::scoped_lock lock(mutex_);
  for (const Block& block : all_) {
    unit_.driver.table.free(unit_.driver.state, unit_.device.index, block.handle_);
  }
  cached_.clear();
  stats_ = {};
}

MemoryStats BlockCache::stats() const {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

Work::~Work() {
  const Point point = queue_.advance();
  for (const auto& [block, access] : blocks_) block->note(point, access);
}

void Work::use(Block& block, Access access) {
  block.order(queue_, access);
  blocks_.emplace_back(&block, access);
}

void* Work::scratch(uint64_t bytes) {
  Block& block = *scratch_.emplace_back(queue_.unit().cache.lease(bytes));
  use(block, Access::kWrite);
  return block.handle();
}

}  // namespace opdock::device
