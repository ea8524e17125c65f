// Where a tensor's elements lie: on which device, and in what order.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>

namespace opdock {

/// The host, or a backend and an index. Small and aligned, so that an optional one is passed in one
/// register.
struct alignas(4) Device {
  uint8_t type = kDLCPU;  ///< a DLDeviceType
  uint8_t index = 0;
  uint16_t backend = 0;  ///< those with devices are numbered from 1 as they load

  constexpr bool is_host() const { return backend == 0; }
  constexpr bool operator==(const Device&) const = default;
};

inline constexpr Device kHost;
/// In the thread's state: the first backend's device.
inline constexpr Device kNoDevice{.type = 0};

/// Only strided tensors exist. The type is here because ATen's signatures have it.
enum class Layout : uint8_t { kStrided };

enum class MemoryFormat : uint8_t { kContiguous, kPreserve, kChannelsLast, kChannelsLast3d };

}  // namespace opdock
