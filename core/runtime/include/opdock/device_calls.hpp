// What the path to a kernel needs of devices. Programs use device.hpp.
#pragma once

#include <opdock/backend.hpp>
#include <opdock/device.hpp>

namespace opdock::device {

OPDOCK_API extern constinit std::atomic<bool> opened;

/// Until then every tensor is on the host, and no call looks for its device.
inline bool any_opened() { return opened.load(std::memory_order_relaxed); }

/// A tensor is over DeviceInfo::max_buffer_bytes.
class OPDOCK_API BufferTooLarge : public Error {
 public:
  explicit BufferTooLarge(std::string message)
      : Error(ErrorCode::kUnsupported, std::move(message)) {}
};

OPDOCK_API Device device_of(const OpdockTensor& tensor);

/// From the first element to just past the last, in elements.
OPDOCK_API int64_t span_of(const RawTensor& tensor);

/// For a device that stores int64 as int32. It throws if the value does not fit.
int32_t to_int32(int64_t value, Device device);

/// Copies between tensors of one shape and dtype that do not overlap, with no kernel. It goes
/// through host memory unless they have one layout, and counts no write.
OPDOCK_API void transfer_into(const RawTensor& to, const RawTensor& from);

/// Asks the kernel's predicate, which it must have.
OPDOCK_API bool accepts(const Kernel& kernel, Device device, std::span<OpdockValue> args);

struct KernelBody {
  OpdockStatus (*run)(const void* context, OpdockCall* call);
  const void* context;
};

/// Runs a kernel on this thread's stream, after the work that its tensors depend on. They must suit
/// the device. While `body` runs, `args` holds them as the plugin must see them.
OPDOCK_API void launch(const Operator& op, const Kernel& kernel, Device device,
                       std::span<OpdockValue> args, KernelBody body);

}  // namespace opdock::device
