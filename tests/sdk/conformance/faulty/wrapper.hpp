// With the option `wraps`, the plugin passes on the kernels and the devices of another, and adds
// a fault that could be in any kernel. `op` confines it to one operator, and `argument` to one of
// the kernel's parameters, counted from 0.
#pragma once

#include <opdock/abi/device.h>

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace faulty {

struct Wrapper;

struct WrappedKernel {
  Wrapper* wrapper;
  OpdockKernel inner;
  OpdockTypedCaller caller;
  size_t outputs;
  bool is_faulty;
  /// For the faults that remember earlier calls.
  std::map<std::vector<int64_t>, std::vector<std::byte>> memory = {};
  int calls = 0;

  OpdockStatus run(OpdockCall* call, std::span<const OpdockValue> args) const;
};

/// Its backend's state is that of the inner plugin, whose functions can thus serve as they are.
struct Wrapper {
  std::string fault;
  std::string op;
  int argument = -1;  ///< or every one
  const OpdockHost* host = nullptr;
  OpdockHost inner_host{};
  const OpdockPlugin* inner = nullptr;
  void* state = nullptr;
  std::deque<WrappedKernel> kernels;
  std::recursive_mutex mutex;

  const OpdockDevices* inner_devices = nullptr;
  OpdockDevices devices{};
  std::map<int32_t, void*> own_streams;
  std::vector<std::function<void()>> postponed;

  static OpdockStatus open(const OpdockHost* host, OpdockRegistrar* registrar, void** state);
  /// Null for a backend that wraps nothing.
  static Wrapper* of(void* state);
  const void* extension(const char* name);
  void close();
};

/// Runs a kernel on host memory with its wrapper's fault.
OpdockStatus run_spoilt(WrappedKernel& kernel, OpdockCall* call,
                        std::span<const OpdockValue> given);

/// Changes the table `devices` as the wrapper's fault says.
void spoil_devices(Wrapper& wrapper);

}  // namespace faulty
