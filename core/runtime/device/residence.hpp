#pragma once

#include <opdock/tensor.hpp>

#include "driver.hpp"

namespace opdock::device {

/// On each storage that has Storage::kOnDevice. Sizes and offsets elsewhere count the tensor's own
/// dtype, also where the buffer is narrowed.
struct Residence final : Attachment {
  explicit Residence(Unit& on) : Attachment(Key::kBackend), unit(on) {}

  /// Null for host memory.
  static const Residence* of(const OpdockTensor& tensor) {
    if ((tensor.storage->flags & Storage::kOnDevice) == 0) return nullptr;
    const auto* storage = reinterpret_cast<const Storage*>(tensor.storage);
    return static_cast<const Residence*>(storage->attachment(Key::kBackend));
  }

  /// From a count of the storage's bytes to one of the buffer's.
  uint64_t in_buffer(uint64_t bytes) const { return narrowed ? bytes / 2 : bytes; }

  Unit& unit;
  BlockCache::Lease block;  ///< null for a fake tensor
  bool narrowed = false;    ///< it holds int64 elements as int32
};

/// Puts a new fake tensor's storage on the default device.
void place_fake(Storage& storage);

}  // namespace opdock::device
