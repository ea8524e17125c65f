// Where a tensor's elements lie: on which device, and in what order.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>

namespace opdock {

/// Small and aligned, so that an optional one is passed in one register.
struct alignas(4) Device {
  uint16_t type = kDLCPU;  ///< a DLDeviceType
  uint16_t index = 0;
  constexpr bool operator==(const Device&) const = default;
};

inline constexpr Device kHost;

/// Only strided tensors exist. The type is here because ATen's signatures have it.
enum class Layout : uint8_t { kStrided };

enum class MemoryFormat : uint8_t { kContiguous, kPreserve, kChannelsLast, kChannelsLast3d };

}  // namespace opdock
