// The host's functions for a kernel that runs on a device.
#pragma once

#include <opdock/abi.h>

namespace opdock::device {

class Driver;

/// That of the kernel that this thread is running, or null.
Driver* running_driver() noexcept;
/// Waits for all work on the driver's devices. Errors stay with their streams.
void drain(Driver& driver) noexcept;

void* scratch_for_kernel(OpdockCall* call, uint64_t bytes) noexcept;
const char* called_operator(OpdockCall* call) noexcept;

}  // namespace opdock::device
