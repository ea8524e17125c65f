// A plugin's entry and its device extension, with no core in between.
#pragma once

#include <opdock/abi/device.h>
#include <opdock/backend.hpp>

#include <algorithm>
#include <cstring>
#include <memory>

namespace opdock::conformance {

/// The entry of a backend's library, which is loaded already.
decltype(&opdock_plugin_entry) entry_of(const Backend& backend);

/// A plugin's struct at our size, with zeros for the fields that it lacks.
template <class Struct>
Struct at_our_size(const Struct& theirs) {
  Struct ours{};
  std::memcpy(&ours, &theirs, std::min<size_t>(theirs.struct_size, sizeof ours));
  return ours;
}

/// Throws the error, if there is one, after the name of the function that gave it.
void check_status(OpdockStatus status, std::string_view function);

/// One device of an open backend. Each function throws the plugin's error. What it makes must end
/// before it does.
class DeviceTable {
 public:
  /// A buffer, a stream or an event.
  using Owned = std::shared_ptr<void>;

  /// Throws unless the plugin has the extension.
  DeviceTable(const OpdockPlugin& plugin, void* state, int32_t index);

  const OpdockDevices& functions() const { return table_; }
  void* state() const { return state_; }
  int32_t index() const { return index_; }
  bool has_streams() const { return table_.create_stream != nullptr; }
  bool has_events() const { return table_.record_event != nullptr; }

  Owned allocate(uint64_t bytes) const;
  /// Null if the device has no streams. It is synchronised before it ends.
  Owned make_stream() const;
  Owned record(const Owned& stream) const;

  void upload(const Owned& stream, void* handle, uint64_t offset,
              std::span<const std::byte> from) const;
  void download(const Owned& stream, void* handle, uint64_t offset, std::span<std::byte> to) const;
  void synchronize(const Owned& stream) const;

 private:
  OpdockDevices table_;
  void* state_;
  int32_t index_;
};

}  // namespace opdock::conformance
