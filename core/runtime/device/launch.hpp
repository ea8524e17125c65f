// The host's functions for a kernel that runs on a device.
#pragma once

#include <opdock/abi.h>

namespace opdock::device {

void* scratch_for_kernel(OpdockCall* call, uint64_t bytes) noexcept;
const char* called_operator(OpdockCall* call) noexcept;

}  // namespace opdock::device
