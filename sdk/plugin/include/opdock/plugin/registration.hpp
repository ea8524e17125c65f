#pragma once

#include <opdock/plugin/call.hpp>
#include <opdock/plugin/op.hpp>

#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>

namespace opdock::plugin {

struct Devices;

/// What a kernel accepts. The host adapts or reroutes other calls.
template <class... Args>
struct Accepts {
  DTypes dtypes = {};       ///< empty for every dtype that the operator is defined for
  bool contiguous = false;  ///< only contiguous tensors
  bool (*when)(Call&, Args...) = nullptr;  ///< judges the call by its shapes and attributes
  bool wide_numbers = false;               ///< see OPDOCK_KERNEL_WIDE_NUMBERS
  bool host_numbers = false;               ///< see OPDOCK_KERNEL_HOST_NUMBERS
};

namespace detail {

template <class T>
struct AbiOf {
  using Type = T;
};
template <class T>
  requires std::is_class_v<T>
struct AbiOf<T> {
  using Type = typename T::Abi;
};

template <class T>
T unbox(const OpdockValue& value) {
  if constexpr (std::is_base_of_v<In, T>) {
    return value.kind == OPDOCK_NONE ? nullptr : value.as.tensor;
  } else if constexpr (std::is_same_v<T, InList>) {
    return value.as.tensors;
  } else if constexpr (std::is_same_v<T, Ints>) {
    return value.as.ints;
  } else if constexpr (std::is_same_v<T, Scalar>) {
    return value.kind == OPDOCK_FLOAT ? OpdockScalar{value.kind, {.f = value.as.f}}
                                      : OpdockScalar{value.kind, {.i = value.as.i}};
  } else if constexpr (std::is_same_v<T, double>) {
    return value.as.f;
  } else {
    return static_cast<T>(value.as.i);
  }
}

/// A C++ kernel and its predicate, behind functions with their C types.
template <class F, class... Args>
struct Kernel {
  F run;
  bool (*when)(Call&, Args...);

  static OpdockStatus typed(OpdockCall* abi, typename AbiOf<Args>::Type... args) noexcept {
    try {
      Call call(abi);
      static_cast<const Kernel*>(abi->kernel_data)->run(call, Args(args)...);
      return nullptr;
    } catch (...) {
      return current_status(*abi->host);
    }
  }

  static OpdockStatus boxed(OpdockCall* abi, const OpdockValue* args, size_t count) noexcept {
    try {
      Call call(abi);
      static_cast<const Kernel*>(abi->kernel_data)->run(call, args, count);
      return nullptr;
    } catch (...) {
      return current_status(*abi->host);
    }
  }

  static bool accepts(OpdockCall* abi, const OpdockValue* args, size_t /*count*/) noexcept {
    try {
      Call call(abi);
      return [&]<size_t... I>(std::index_sequence<I...>) {
        return static_cast<const Kernel*>(abi->kernel_data)->when(call, unbox<Args>(args[I])...);
      }(std::index_sequence_for<Args...>{});
    } catch (...) {
      return false;
    }
  }
};

}  // namespace detail

/// A backend while it opens: the argument of OPDOCK_PLUGIN's body.
class Plugin {
 public:
  Plugin(const OpdockHost* host, OpdockRegistrar* registrar, detail::Instance& instance)
      : host_(host), registrar_(registrar), instance_(instance) {}

  /// Adds a kernel: a function, or an object that the backend keeps until it closes. It is called
  /// as `kernel(Call&, args...)`, or, if it is boxed, as `kernel(Call&, const OpdockValue*,
  /// count)`.
  template <class... Args, class F>
  Plugin& impl(const Op<Args...>& op, F kernel,
               const std::type_identity_t<Accepts<Args...>>& accepts = {}) {
    using Kernel = detail::Kernel<F, Args...>;
    const DTypes& dtypes = accepts.dtypes.count > 0 ? accepts.dtypes : op.dtypes;
    OpdockKernel entry{};
    entry.struct_size = sizeof entry;
    if (accepts.contiguous) entry.flags |= OPDOCK_KERNEL_CONTIGUOUS;
    if (accepts.wide_numbers) entry.flags |= OPDOCK_KERNEL_WIDE_NUMBERS;
    if (accepts.host_numbers) entry.flags |= OPDOCK_KERNEL_HOST_NUMBERS;
    entry.signature = &op.signature;
    if constexpr (std::is_invocable_v<const F&, Call&, Args...>) {
      entry.typed = reinterpret_cast<OpdockTypedKernel>(&Kernel::typed);
    } else {
      static_assert(std::is_invocable_v<const F&, Call&, const OpdockValue*, size_t>,
                    "the kernel must take Call& and then the types of the operator's Op<...>");
      entry.boxed = &Kernel::boxed;
    }
    entry.dtypes = dtypes.items;
    entry.dtype_count = dtypes.count;
    entry.accepts = accepts.when != nullptr ? &Kernel::accepts : nullptr;
    entry.data = &instance_.own<Kernel>(Kernel{std::move(kernel), accepts.when});
    host_->add_kernel(registrar_, &entry);
    return *this;
  }

  /// Adds nothing, so that the compiler drops the kernel.
  template <class... Args, class F>
  Plugin& impl(const LeftOut<Args...>& /*op*/, const F& /*kernel*/,
               const std::type_identity_t<Accepts<Args...>>& /*accepts*/ = {}) {
    return *this;
  }

  /// Defines the plugin's own operators, from `opdock_NAME_schemas`. Their kernels come after it.
  Plugin& define(const OpdockSchemas& schemas) {
    if (!OPDOCK_HAS(OpdockHost, host_, define_operators)) {
      fail(OPDOCK_UNSUPPORTED, "%s", "this Opdock takes no operators from plugins; upgrade it");
    }
    host_->define_operators(registrar_, &schemas);
    return *this;
  }

  /// Makes the object that kernels reach as `call.state<T>()`.
  template <class T, class... Init>
  T& make_state(Init&&... init) {
    T& state = instance_.own<T>(std::forward<Init>(init)...);
    instance_.state = &state;
    return state;
  }

  /// The config's value for an option, or null. Ask for every option that the backend knows.
  const char* option(const char* name) const { return host_->option(registrar_, name); }

  int64_t int_option(const char* name, int64_t unset, int64_t least, int64_t most) const {
    const char* text = option(name);
    if (text == nullptr) return unset;
    char* end = nullptr;
    const long long value = std::strtoll(text, &end, 10);
    if (end == text || *end != 0 || value < least || value > most) {
      fail(OPDOCK_INVALID_ARGUMENT, "option %s is \"%s\"; give a whole number from %lld to %lld",
           name, text, static_cast<long long>(least), static_cast<long long>(most));
    }
    return value;
  }

  const OpdockHost& host() const { return *host_; }

 private:
  template <class Driver>
  friend void add_devices(Plugin& plugin, Driver& driver, const Devices& devices);

  const OpdockHost* host_;
  OpdockRegistrar* registrar_;
  detail::Instance& instance_;
};

namespace detail {

inline void close(void* state) { delete static_cast<Instance*>(state); }

inline const void* extension(void* state, const char* name) {
  const bool devices = std::strcmp(name, OPDOCK_DEVICE_EXTENSION) == 0;
  return devices ? static_cast<Instance*>(state)->devices : nullptr;
}

template <void (*Body)(Plugin&)>
OpdockStatus open(const OpdockHost* host, OpdockRegistrar* registrar, void** state) noexcept {
  Instance* instance = nullptr;
  try {
    instance = new Instance;
    Plugin plugin(host, registrar, *instance);
    Body(plugin);
    *state = instance;
    return nullptr;
  } catch (...) {
    close(instance);
    return current_status(*host);
  }
}

}  // namespace detail
}  // namespace opdock::plugin

/// Defines the plugin's entry point. The block that follows opens a backend, with `plugin` naming a
/// Plugin&. A one-line description may follow as a third argument.
#define OPDOCK_PLUGIN(name, plugin_, ...)                                                      \
  static void opdock_open_plugin(::opdock::plugin::Plugin&);                                   \
  extern "C" const OpdockPlugin* opdock_plugin_entry(const OpdockHost*) {                      \
    static const OpdockPlugin description{sizeof(OpdockPlugin),                                \
                                          OPDOCK_ABI_VERSION,                                  \
                                          #name,                                               \
                                          "" __VA_ARGS__,                                      \
                                          &::opdock::plugin::detail::open<opdock_open_plugin>, \
                                          &::opdock::plugin::detail::close,                    \
                                          &::opdock::plugin::detail::extension};               \
    return &description;                                                                       \
  }                                                                                            \
  static void opdock_open_plugin([[maybe_unused]] ::opdock::plugin::Plugin& plugin_)
