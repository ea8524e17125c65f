// What autograd keeps on a storage.
#pragma once

#include <opdock/raw_tensor.hpp>

#include <map>
#include <mutex>
#include <vector>

namespace opdock::autograd {

class Saved;
struct Family;

struct StorageRecord : Attachment {
  StorageRecord() : Attachment(Key::kAutograd) {}

  /// The tensors over this storage that nodes have saved.
  Saved* first_saved = nullptr;
  /// By TensorImpl::family, the histories of tensors whose views autograd did not see being made.
  std::map<uint32_t, std::shared_ptr<Family>> families;
  /// The tensors that became leaves while others shared the storage, each with its
  /// TensorImpl::family.
  std::vector<std::pair<uint32_t, std::weak_ptr<Family>>> leaves;
};

/// Guards the record. It reads only the address, so the storage may have ended. Storages share
/// these mutexes, so free no tensor or node while holding one.
std::mutex& mutex_of(const Storage* storage);

/// Makes it if there is none. The caller holds the mutex.
StorageRecord& record_of(Storage& storage);

}  // namespace opdock::autograd
