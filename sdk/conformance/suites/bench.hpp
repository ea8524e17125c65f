#pragma once

#include <deque>

#include "cases/random.hpp"
#include "suites/families.hpp"
#include "suites/own_backend.hpp"

namespace opdock::conformance {

using Bytes = std::vector<std::byte>;

/// The target's device in a backend of the kit's own, whose table a case calls directly. Buffers
/// last until every stream has ended, so that a case which fails frees none under queued work.
class Bench {
 public:
  using Owned = DeviceTable::Owned;

  Bench(const Target& target, uint64_t seed);

  const Target& target() const { return target_; }
  /// The target's device, or the one that many places after it.
  const DeviceTable& device(int32_t after = 0) const;
  Random& random() { return random_; }

  /// `bytes`, or as much of it as lets the device hold a few such buffers.
  uint64_t within_limits(uint64_t bytes) const;
  Bytes noise(uint64_t count);
  void* buffer(uint64_t bytes, int32_t after = 0);
  const Owned& stream(int32_t after = 0);

  /// Waits for the stream.
  Bytes read(const Owned& stream, void* handle, uint64_t offset, uint64_t count, int32_t after = 0);
  /// Queues downloads, so that what follows them starts late.
  void delay(const Owned& stream);

 private:
  const Target& target_;
  Random random_;
  OwnBackend backend_;
  std::vector<DeviceTable> devices_;
  std::deque<Bytes> sinks_;
  std::vector<Owned> buffers_;
  std::deque<Owned> streams_;
  void* ballast_ = nullptr;
};

/// Throws, with `doing` and the first byte that differs.
void require_bytes(const Bytes& wanted, const Bytes& got, std::string_view doing);

/// A case that gives false if it does not apply. Neither kind applies to host memory.
SuiteCase direct_case(const std::string& id, bool (*run)(Bench& bench));
/// This kind goes through the core, with the target's backends and device.
SuiteCase core_case(const std::string& id, bool (*run)(const Target& target, Random& random));

}  // namespace opdock::conformance
