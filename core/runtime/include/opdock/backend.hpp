#pragma once

#include <opdock/config.hpp>
#include <opdock/operator.hpp>

#include <span>

// Marks a function whose result lives as long as the process, so that GCC does not take it for a
// reference into a temporary argument.
#if __has_cpp_attribute(gnu::no_dangling)
#define OPDOCK_IMMORTAL __attribute__((no_dangling))
#else
#define OPDOCK_IMMORTAL
#endif

namespace opdock {

class Backend;

/// A plugin's kernel, as the host keeps it.
struct Kernel {
  const Backend* backend = nullptr;
  OpdockTypedKernel typed = nullptr;
  OpdockBoxedKernel boxed = nullptr;
  decltype(OpdockKernel::accepts) accepts = nullptr;
  DTypeSet dtypes;    ///< what it serves, on its backend's default device
  DTypeSet declared;  ///< what the plugin listed
  bool contiguous_only = false;
  bool wide_numbers = false;
  bool host_numbers = false;
  OpdockCall call{};  ///< what each call starts from
};

/// A plugin, opened with one set of options. It lives until the process ends.
class Backend {
 public:
  std::string name;
  const std::string* interned_name = nullptr;
  std::string description;
  std::filesystem::path library;
  uint32_t abi_version = 0;
  /// One message for each kernel that was refused, such as for a signature that differs.
  std::vector<std::string> refused;
  /// The operators of the kernels that were skipped because this host does not have them.
  std::vector<std::string> skipped;
  /// Empty if it serves host memory.
  std::vector<Device> devices;
  /// Where its factories put tensors by default.
  Device device = kHost;
  /// By operator index.
  std::map<uint32_t, Kernel> kernels;

  /// Null if it has none.
  const Kernel* kernel(const Operator& op) const {
    const auto found = kernels.find(op.index());
    return found == kernels.end() ? nullptr : &found->second;
  }
};

/// The device on which a backend serves a call that was made on `device`.
inline Device serving_device(const Backend& backend, Device device) {
  return !device.is_host() && device.backend == backend.device.backend ? device : backend.device;
}

/// Loads and opens the plugin, unless that was done before with these options. A failure leaves
/// nothing behind, and its message says why.
OPDOCK_API OPDOCK_IMMORTAL const Backend& load_backend(
    const BackendConfig& config, std::span<const std::filesystem::path> plugin_paths = {});

/// Closes every backend, for good. No thread may be inside an operator, and later calls are errors.
/// It is optional, and not done at exit, where other threads and static destructors may still call.
OPDOCK_API void shutdown();

}  // namespace opdock
