// The names under which kernels are registered and patched.
#pragma once

#include <opdock/export.hpp>
#include <opdock/keys.hpp>

#include <dlpack/dlpack.h>

#include <string>

namespace opdock {

/// A key, for every device, for one type of device or for one backend. The narrowest wins.
struct DispatchKey {
  constexpr DispatchKey(Key of, uint16_t device_type = 0, const std::string* backend_name = nullptr)
      : key(of), device(device_type), backend(backend_name) {}

  Key key;
  uint16_t device;             ///< a DLDeviceType, or 0 for all
  const std::string* backend;  ///< from `intern_backend_name`, or null for all
  bool composite = false;

  constexpr bool operator==(const DispatchKey&) const = default;
};

// In a namespace of their own, GCC does not say that enumerators of these names shadow them.
inline namespace dispatch_keys {

inline constexpr DispatchKey kCPU(Key::kBackend, kDLCPU);
inline constexpr DispatchKey kCUDA(Key::kBackend, kDLCUDA);
/// An alias for the autograd key of every backend that has no kernel at its own.
inline constexpr DispatchKey kAutograd(Key::kAutograd);
inline constexpr DispatchKey kAutogradCPU(Key::kAutograd, kDLCPU);
inline constexpr DispatchKey kAutogradCUDA(Key::kAutograd, kDLCUDA);
inline constexpr DispatchKey kFake(Key::kFake);
/// A decomposition into other operators. It runs above every key, and so needs no derivative.
inline constexpr DispatchKey kComposite = [] {
  DispatchKey alias(Key::kAutograd);
  alias.composite = true;
  return alias;
}();

}  // namespace dispatch_keys

/// One address for each name, in any letter case, so that a call compares no text.
OPDOCK_API const std::string* intern_backend_name(std::string_view name);

/// For calls whose preferred backend has this name. It need not be loaded.
inline DispatchKey backend_key(std::string_view name) {
  return {Key::kBackend, 0, intern_backend_name(name)};
}
inline DispatchKey autograd_key(std::string_view name) {
  return {Key::kAutograd, 0, intern_backend_name(name)};
}

/// "CPU", "AutogradCPU", "Autograd[onednn]", "Composite"
OPDOCK_API std::string describe(const DispatchKey& key);

}  // namespace opdock
