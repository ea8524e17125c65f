// A device plugin in C++. abi/device.h has the rules, and docs/plugins.md an example.
#pragma once

#include <opdock/plugin.hpp>

namespace opdock::plugin {

/// The devices of a backend.
struct Devices {
  int32_t count = 1;
  int32_t preferred = 0;
  DLDeviceType type = kDLExtDev;
};

/// Where work goes. The stream is null if the driver has none.
struct Queue {
  int32_t device;
  void* stream;
};

/// A byte of device memory.
struct Place {
  void* handle;
  uint64_t offset;
};

inline Queue queue_of(const Call& call) { return {call.abi().device, call.abi().stream}; }

/// The first element of a tensor on the device.
inline Place place_of(In tensor) { return {tensor.abi().dl.data, tensor.abi().dl.byte_offset}; }

/// Whether an input of a kernel with `.host_numbers` repeats one element, `*tensor.data<T>()`.
inline bool is_host_number(In tensor) { return tensor.abi().dl.device.device_type == kDLCPU; }

/// See OPDOCK_TENSOR_NARROWED.
inline bool is_narrowed(In tensor) { return (tensor.abi().flags & OPDOCK_TENSOR_NARROWED) != 0; }

/// A buffer on the call's device, until the work that the kernel queues is done.
inline Place device_scratch(const Call& call, uint64_t bytes) {
  void* handle = call.abi().host->device_scratch(&call.abi(), bytes);
  if (handle == nullptr) throw std::bad_alloc();
  return {handle, 0};
}

/// The operator that the user called. It lives as long as the process.
inline const char* operator_name(const Call& call) {
  return call.abi().host->operator_name(&call.abi());
}

/// The failure of a kernel's queued work, for `synchronize_stream` to throw.
struct LateError : Error {
  LateError(const char* name, const Error& error) : Error(error), operator_name(name) {}

  const char* operator_name;
};

namespace detail {

/// A driver behind the C table. A slot is filled if the driver has a member of that name, so one
/// with the wrong parameters fails to compile and is not left out in silence.
template <class Driver>
class DeviceTable : public OpdockDevices {
 public:
  DeviceTable(const OpdockHost& host, Driver& driver, const Devices& devices)
      : OpdockDevices{}, host_(host), driver_(driver) {
    struct_size = sizeof(OpdockDevices);
    device_type = devices.type;
    count = devices.count;
    preferred = devices.preferred;
    add_memory();
    if constexpr (requires { &Driver::create_stream; }) add_streams();
    if constexpr (requires { &Driver::record_event; }) add_events();
  }

 private:
  static const DeviceTable& table_of(void* state) {
    return *static_cast<const DeviceTable*>(static_cast<Instance*>(state)->devices);
  }

  template <class Action>
  static OpdockStatus guarded(void* state, const Action& action) noexcept {
    const DeviceTable& table = table_of(state);
    try {
      action(table.driver_);
      return nullptr;
    } catch (const LateError& error) {
      return table.host_.late_error(error.operator_name, error.code, error.message);
    } catch (...) {
      return current_status(table.host_);
    }
  }

  void add_memory() {
    if constexpr (requires { &Driver::describe; }) {
      describe = [](void* state, int32_t device, OpdockDeviceInfo* info) noexcept {
        // The host's struct may be of an older size.
        OpdockDeviceInfo full{};
        table_of(state).driver_.describe(device, full);
        full.struct_size = info->struct_size;
        std::memcpy(info, &full, full.struct_size < sizeof full ? full.struct_size : sizeof full);
      };
    }
    allocate = [](void* state, int32_t device, uint64_t bytes, void** handle) {
      return guarded(state, [&](Driver& driver) { *handle = driver.allocate(device, bytes); });
    };
    free = [](void* state, int32_t device, void* handle) noexcept {
      table_of(state).driver_.free(device, handle);
    };
    upload = [](void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                const void* from, uint64_t bytes) {
      return guarded(state, [&](Driver& driver) {
        driver.upload(Queue{device, stream}, Place{handle, offset}, from, bytes);
      });
    };
    download = [](void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                  void* to, uint64_t bytes) {
      return guarded(state, [&](Driver& driver) {
        driver.download(Queue{device, stream}, to, Place{handle, offset}, bytes);
      });
    };
    if constexpr (requires { &Driver::copy_from_peer; }) {
      copy_from_peer = [](void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                          int32_t from_device, void* from_handle, uint64_t from_offset,
                          uint64_t bytes) {
        return guarded(state, [&](Driver& driver) {
          driver.copy_from_peer(Queue{device, stream}, Place{handle, offset}, from_device,
                                Place{from_handle, from_offset}, bytes);
        });
      };
    }
  }

  void add_streams() {
    create_stream = [](void* state, int32_t device, void** stream) {
      return guarded(state, [&](Driver& driver) { *stream = driver.create_stream(device); });
    };
    destroy_stream = [](void* state, void* stream) noexcept {
      table_of(state).driver_.destroy_stream(stream);
    };
    synchronize_stream = [](void* state, void* stream) {
      return guarded(state, [&](Driver& driver) { driver.synchronize_stream(stream); });
    };
  }

  void add_events() {
    record_event = [](void* state, void* stream, void** event) {
      return guarded(state, [&](Driver& driver) { *event = driver.record_event(stream); });
    };
    destroy_event = [](void* state, void* event) noexcept {
      table_of(state).driver_.destroy_event(event);
    };
    wait_event = [](void* state, void* stream, void* event) {
      return guarded(state, [&](Driver& driver) { driver.wait_event(stream, event); });
    };
    query_event = [](void* state, void* event, bool* done) {
      return guarded(state, [&](Driver& driver) { *done = driver.query_event(event); });
    };
    synchronize_event = [](void* state, void* event) {
      return guarded(state, [&](Driver& driver) { driver.synchronize_event(event); });
    };
  }

  const OpdockHost& host_;
  Driver& driver_;
};

}  // namespace detail

/// Makes the backend one with devices. `driver` must last until it closes, as what
/// `Plugin::make_state` gives does. Its member functions, which may run on many threads at once:
///
///     void* allocate(int32_t device, uint64_t bytes);  // std::bad_alloc if memory is short
///     void free(int32_t device, void* handle);
///     void upload(Queue queue, Place to, const void* from, uint64_t bytes);
///     void download(Queue queue, void* to, Place from, uint64_t bytes);
///
/// It may also have any of these four groups:
///
///     void describe(int32_t device, OpdockDeviceInfo& info);
///
///     void copy_from_peer(Queue queue, Place to, int32_t from_device, Place from, uint64_t bytes);
///
///     void* create_stream(int32_t device);
///     void destroy_stream(void* stream);
///     void synchronize_stream(void* stream);
///
///     void* record_event(void* stream);
///     void destroy_event(void* event);
///     void wait_event(void* stream, void* event);
///     bool query_event(void* event);
///     void synchronize_event(void* event);
///
/// They fail by throwing, except that `describe`, `free` and the two that destroy must not.
template <class Driver>
void add_devices(Plugin& plugin, Driver& driver, const Devices& devices) {
  if (!OPDOCK_HAS(OpdockHost, plugin.host_, late_error)) {
    fail(OPDOCK_UNSUPPORTED, "%s", "this Opdock has no devices; upgrade it");
  }
  plugin.instance_.devices =
      &plugin.instance_.own<detail::DeviceTable<Driver>>(plugin.host(), driver, devices);
}

}  // namespace opdock::plugin
