#include "storage_record.hpp"

namespace opdock::autograd {

std::mutex& mutex_of(const Storage* storage) {
  struct alignas(64) Line {
    std::mutex mutex;
  };
  static constinit Line lines[61];
  return lines[reinterpret_cast<uintptr_t>(storage) % std::size(lines)].mutex;
}

StorageRecord& record_of(Storage& storage) {
  if (storage.attachment(Key::kAutograd) == nullptr) {
    storage.attach(std::make_unique<StorageRecord>());
  }
  return static_cast<StorageRecord&>(*storage.attachment(Key::kAutograd));
}

}  // namespace opdock::autograd
