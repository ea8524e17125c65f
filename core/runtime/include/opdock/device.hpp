// Devices, their streams and their memory. docs/devices.md is the manual.
#pragma once

#include <opdock/allocator.hpp>
#include <opdock/tensor.hpp>
#include <opdock/thread_state.hpp>

#include <memory>
#include <string>

namespace opdock {

class Backend;

/// What a device has declared. Zero means no limit. abi/device.h says what each means.
struct DeviceInfo {
  std::string name = {};
  uint64_t memory_bytes = 0;
  uint64_t max_buffer_bytes = 0;
  uint32_t max_rank = 0;
  uint32_t alignment = 0;
  bool contiguous_only = false;
  bool int64_as_int32 = false;
  bool flush_to_zero = false;
  bool relaxed_division = false;
};

/// The host has no limits.
OPDOCK_API const DeviceInfo& info_of(Device device);
/// Null for the host, which many backends serve.
OPDOCK_API const Backend* backend_of(Device device);
/// "cpu" or "sim:1"
OPDOCK_API std::string describe(Device device);
/// From "cpu", "sim" or "sim:1", among this thread's backends.
OPDOCK_API Device find_device(std::string_view name);

/// Where factories put a tensor if they are given no device: that of the innermost UseDevice or of
/// the call that is running, or else that of the first backend.
OPDOCK_API Device default_device();

/// Sets this thread's default device for a scope.
class UseDevice {
 public:
  explicit UseDevice(Device device) : outer_(std::exchange(thread_state.device, device)) {}
  UseDevice(const UseDevice&) = delete;
  UseDevice& operator=(const UseDevice&) = delete;
  ~UseDevice() { thread_state.device = outer_; }

 private:
  Device outer_;
};

namespace device {
class Marker;
class Queue;
}  // namespace device

/// A point in a stream's work. Copies refer to the same.
class OPDOCK_API Event {
 public:
  bool is_done() const;
  void synchronize() const;

 private:
  friend class Stream;
  explicit Event(std::shared_ptr<const device::Marker> marker) : marker_(std::move(marker)) {}

  std::shared_ptr<const device::Marker> marker_;
};

/// A queue of work on one device. Copies refer to the same. Streams that share a tensor are ordered
/// as their calls were, with no event from the program.
class OPDOCK_API Stream {
 public:
  /// A new one.
  explicit Stream(Device device);
  /// The one that this thread's calls on `device` use.
  static Stream current(Device device);

  Device device() const;
  /// Waits for the work so far, and throws its first error, under the name of its operator.
  void synchronize() const;
  Event record() const;
  /// Later work starts after the event.
  void wait(const Event& event) const;

 private:
  friend class UseStream;
  explicit Stream(std::shared_ptr<device::Queue> queue) : queue_(std::move(queue)) {}

  std::shared_ptr<device::Queue> queue_;
};

/// Gives this thread's work on the stream's device to it, for a scope.
class UseStream {
 public:
  explicit UseStream(Stream stream)
      : stream_(std::move(stream)), outer_(std::exchange(thread_state.streams, this)) {}
  UseStream(const UseStream&) = delete;
  UseStream& operator=(const UseStream&) = delete;
  ~UseStream() { thread_state.streams = outer_; }

  /// This thread's for `device`, or null.
  static device::Queue* find(Device device);

 private:
  Stream stream_;
  const UseStream* outer_;
};

/// Waits for every stream of the device, and throws the first error. It does nothing for the host.
OPDOCK_API void synchronize(Device device);

OPDOCK_API MemoryStats memory_stats(Device device);
OPDOCK_API void release_cached_memory(Device device);

/// Uninitialised. With no strides it is contiguous.
OPDOCK_API Tensor allocate_tensor(IntList sizes, IntList strides, DType dtype, Device device);

/// A copy on `device`, with the same sizes and strides, of all from the first element to the last.
/// It calls no operator, so no feature sees it and no kernel is needed.
OPDOCK_API Tensor transfer(const RawTensor& tensor, Device device);

/// A tensor over the memory of one of a Launch's arguments. One that was made for the call from a
/// number lasts only as long as the launch.
OPDOCK_API Tensor tensor_of(const OpdockTensor& argument);

/// The most bytes that one temporary of a decomposition should take on the default device.
OPDOCK_API int64_t scratch_budget();

}  // namespace opdock
