#include "outside_memory.hpp"

#include <opdock/device_calls.hpp>
#include <opdock/log.hpp>

#include <ranges>

namespace opdock::tracing {

OutsideMemory::~OutsideMemory() {
  // Backwards, since two storages can borrow the same memory.
  for (const Backup& backup : std::views::reverse(backups_)) {
    try {
      if (backup.whole.defined()) device::transfer_into(backup.whole, backup.elements);
    } catch (const Error& error) {
      log_message(LogLevel::kWarning, std::string("a trace's write stays: ") + error.what());
    }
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
  const auto count =
      static_cast<int64_t>(tensor.storage().abi.bytes) / element_size(tensor.dtype());
  const Tensor whole = make_view(tensor, count, 0);
  backups_.push_back({&tensor.storage(), tensor.version(), whole, transfer(whole, kHost)});
}

}  // namespace opdock::tracing
