// Faults in the device extension.
#include <algorithm>
#include <utility>

#include "wrapper.hpp"

namespace faulty {
namespace {

const OpdockDevices& inner(void* state) { return *Wrapper::of(state)->inner_devices; }

void catch_up(void* state) {
  Wrapper& wrapper = *Wrapper::of(state);
  const std::scoped_lock lock(wrapper.mutex);
  for (const auto& upload : std::exchange(wrapper.postponed, {})) upload();
}

void postpone_uploads(OpdockDevices& table) {
  table.upload = [](void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                    const void* from, uint64_t bytes) -> OpdockStatus {
    Wrapper& wrapper = *Wrapper::of(state);
    const std::scoped_lock lock(wrapper.mutex);
    wrapper.postponed.emplace_back(
        [=] { inner(state).upload(state, device, stream, handle, offset, from, bytes); });
    return nullptr;
  };
  table.download = [](void* state, auto... rest) {
    catch_up(state);
    return inner(state).download(state, rest...);
  };
}

void spoil_memory(const std::string& fault, OpdockDevices& table) {
  if (fault == "upload-offset") {
    table.upload = [](void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                      const void* from, uint64_t bytes) {
      return inner(state).upload(state, device, stream, handle, offset & 0xFFFFU, from, bytes);
    };
  }
  if (fault == "download-words") {
    table.download = [](void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                        void* to, uint64_t bytes) {
      return inner(state).download(state, device, stream, handle, offset, to,
                                   bytes > 4 ? bytes / 4 * 4 : bytes);
    };
  }
  if (fault == "late-upload") postpone_uploads(table);
  if (fault == "narrow-size") {
    table.allocate = [](void* state, int32_t device, uint64_t bytes, void** handle) {
      return inner(state).allocate(state, device, std::max(static_cast<uint32_t>(bytes), 1U),
                                   handle);
    };
  }
  if (fault == "leak") table.free = [](void*, int32_t, void*) {};
  if (fault == "peer-offset") {
    table.copy_from_peer = [](void* state, int32_t device, void* stream, void* handle,
                              uint64_t offset, int32_t peer, void* from, uint64_t, uint64_t bytes) {
      return inner(state).copy_from_peer(state, device, stream, handle, offset, peer, from, offset,
                                         bytes);
    };
  }
  if (fault == "whole-info") {
    table.describe = [](void* state, int32_t device, OpdockDeviceInfo* info) {
      info->struct_size = sizeof *info;
      inner(state).describe(state, device, info);
    };
  }
}

void spoil_events(const std::string& fault, OpdockDevices& table) {
  if (fault == "no-wait")
    table.wait_event = [](void*, void*, void*) -> OpdockStatus { return nullptr; };
  if (fault == "no-event-wait")
    table.synchronize_event = [](void*, void*) -> OpdockStatus { return nullptr; };
  if (fault == "always-done") {
    table.query_event = [](void*, void*, bool* done) -> OpdockStatus {
      *done = true;
      return nullptr;
    };
  }
  if (fault == "lost-error") {
    table.synchronize_stream = [](void* state, void* stream) -> OpdockStatus {
      // Only the host can free it.
      static std::vector<OpdockStatus> lost;
      if (OpdockStatus status = inner(state).synchronize_stream(state, stream))
        lost.push_back(status);
      return nullptr;
    };
  }
}

}  // namespace

void spoil_devices(Wrapper& wrapper) {
  spoil_memory(wrapper.fault, wrapper.devices);
  spoil_events(wrapper.fault, wrapper.devices);
}

}  // namespace faulty
