// Where a tensor's elements lie: on which device, and in what order.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>

namespace opdock {

struct Device {
  DLDeviceType type = kDLCPU;
  int32_t index = 0;
  constexpr bool operator==(const Device&) const = default;
};

inline constexpr Device kHost;

/// Only strided tensors exist. The type is here because ATen's signatures have it.
enum class Layout : uint8_t { kStrided };

enum class MemoryFormat : uint8_t { kContiguous, kPreserve, kChannelsLast, kChannelsLast3d };

}  // namespace opdock
