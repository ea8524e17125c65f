#include "outside_memory.hpp"

#include <opdock/thread_state.hpp>

#include <cstring>
#include <ranges>

namespace opdock::tracing {

OutsideMemory::~OutsideMemory() {
  // Backwards, since two storages can borrow the same memory.
  for (const Backup& backup : std::views::reverse(backups_)) {
    if (!backup.bytes.empty()) std::memcpy(backup.memory, backup.bytes.data(), backup.bytes.size());
    std::atomic_ref(backup.storage->abi.version).store(backup.version, std::memory_order_relaxed);
  }
  for (const auto& [storage, entry] : storages_) {
    if (!entry.written) continue;
    for (const Tensor& tensor : entry.captured) marks_.remove(tensor);
  }
}

void OutsideMemory::add_captured(const Tensor& tensor) {
  Entry& entry = storages_[&tensor.storage()];
  entry.holder = tensor;
  entry.captured.push_back(tensor);
  if (entry.written) marks_.set(tensor, std::nullopt);
}

void OutsideMemory::before_write(const Tensor& tensor) {
  const auto found = storages_.find(&tensor.storage());
  if (found == storages_.end() || tensor.is_read_only()) return;
  Entry& entry = found->second;
  if (!std::exchange(entry.written, true)) {
    for (const Tensor& captured : entry.captured) marks_.set(captured, std::nullopt);
    if (undoes_) backups_.push_back({&tensor.storage(), tensor.version()});
  }
  const bool changes_elements = !tensor.is_fake() && !thread_state.included.has(Key::kFake);
  if (!undoes_ || !changes_elements || std::exchange(entry.saved, true)) return;
  auto* memory = static_cast<std::byte*>(tensor.abi().dl.data);
  backups_.push_back(
      {&tensor.storage(), tensor.version(), memory, {memory, memory + tensor.storage().abi.bytes}});
}

}  // namespace opdock::tracing
