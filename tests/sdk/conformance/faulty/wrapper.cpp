#include "wrapper.hpp"

#include <opdock/plugin.hpp>

#include <dlfcn.h>

#include <algorithm>
#include <cfenv>
#include <list>

namespace faulty {
namespace {

using namespace opdock::plugin;

template <class Abi>
Abi unboxed(const OpdockValue& value) {
  if constexpr (std::is_same_v<Abi, const OpdockTensor*>) {
    return value.kind == OPDOCK_NONE ? nullptr : value.as.tensor;
  } else if constexpr (std::is_same_v<Abi, OpdockTensors>) {
    return value.as.tensors;
  } else if constexpr (std::is_same_v<Abi, OpdockInts>) {
    return value.as.ints;
  } else if constexpr (std::is_same_v<Abi, OpdockScalar>) {
    return value.kind == OPDOCK_FLOAT ? Abi{value.kind, {.f = value.as.f}}
                                      : Abi{value.kind, {.i = value.as.i}};
  } else {
    return detail::unbox<Abi>(value);
  }
}

template <class... Abi>
OpdockStatus call_typed(OpdockTypedKernel kernel, OpdockCall* call, const OpdockValue* args) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return reinterpret_cast<OpdockStatus (*)(OpdockCall*, Abi...)>(kernel)(
        call, unboxed<Abi>(args[I])...);
  }(std::index_sequence_for<Abi...>{});
}

struct Known {
  template <class... Args>
  Known(const Op<Args...>& op)
      : name(op.signature.op),
        caller(call_typed<typename detail::AbiOf<Args>::Type...>),
        outputs((size_t{std::is_same_v<Args, Out>} + ...)) {}

  std::string_view name;
  OpdockTypedCaller caller;
  size_t outputs;
};

const Known kOperators[] = {
#include "operators.inc"
};

std::mutex wrappers_mutex;
std::list<Wrapper>& wrappers() {
  static auto* const all = new std::list<Wrapper>;
  return *all;
}

/// No two backends open at once.
Wrapper* opening = nullptr;

OpdockStatus run_on_own_stream(const WrappedKernel& kernel, OpdockCall* call,
                               std::span<const OpdockValue> args) {
  Wrapper& wrapper = *kernel.wrapper;
  const std::scoped_lock lock(wrapper.mutex);
  void*& own = wrapper.own_streams[call->device];
  if (own == nullptr) wrapper.inner_devices->create_stream(wrapper.state, call->device, &own);
  void* given = std::exchange(call->stream, own);
  OpdockStatus status = kernel.run(call, args);
  call->stream = given;
  // Waiting hides the fault from every call whose inputs are ready.
  return status != nullptr ? status : wrapper.inner_devices->synchronize_stream(wrapper.state, own);
}

OpdockStatus run_boxed(OpdockCall* call, const OpdockValue* values, size_t count) {
  WrappedKernel& kernel = *static_cast<WrappedKernel*>(call->kernel_data);
  const std::span args(values, count);
  const std::string& fault = kernel.wrapper->fault;
  if (!kernel.is_faulty) return kernel.run(call, args);
  if (fault == "wrong-stream") return run_on_own_stream(kernel, call, args);
  if (fault == "exact-size" && args.back().as.tensor->struct_size != sizeof(OpdockTensor)) {
    return call->host->error(OPDOCK_INTERNAL, "a tensor of another version");
  }
  OpdockStatus status = kernel.wrapper->inner_devices != nullptr ? kernel.run(call, args)
                                                                 : run_spoilt(kernel, call, args);
  if (fault == "rounds-down") std::fesetround(FE_DOWNWARD);
  return status;
}

bool accepts(OpdockCall* call, const OpdockValue* args, size_t count) {
  WrappedKernel& kernel = *static_cast<WrappedKernel*>(call->kernel_data);
  if (kernel.wrapper->fault == "restless-predicate") {
    const std::scoped_lock lock(kernel.wrapper->mutex);
    // Only a question that is put three times in a row gets another answer.
    if (++kernel.calls % 3 == 0) return false;
  }
  if (kernel.inner.accepts == nullptr) return true;
  call->kernel_data = kernel.inner.data;
  return kernel.inner.accepts(call, args, count);
}

void add_kernel(OpdockRegistrar* registrar, const OpdockKernel* inner) {
  const std::string_view name = inner->signature->op;
  const Known* known = std::ranges::find(kOperators, name, &Known::name);
  if (known == std::end(kOperators)) return;
  const bool is_faulty = opening->op.empty() || opening->op == name;
  OpdockKernel outer = *inner;
  outer.typed = nullptr;
  outer.boxed = run_boxed;
  if (inner->accepts != nullptr || opening->fault == "restless-predicate") outer.accepts = accepts;
  outer.data = &opening->kernels.emplace_back(
      WrappedKernel{opening, *inner, known->caller, known->outputs, is_faulty});
  opening->host->add_kernel(registrar, &outer);
}

}  // namespace

OpdockStatus WrappedKernel::run(OpdockCall* call, std::span<const OpdockValue> args) const {
  void* outer = std::exchange(call->kernel_data, inner.data);
  OpdockStatus status = inner.typed != nullptr ? caller(inner.typed, call, args.data())
                                               : inner.boxed(call, args.data(), args.size());
  call->kernel_data = outer;
  return status;
}

OpdockStatus Wrapper::open(const OpdockHost* host, OpdockRegistrar* registrar, void** state) {
  const auto option = [&](const char* name, const char* unset) {
    const char* value = host->option(registrar, name);
    return std::string(value != nullptr ? value : unset);
  };
  void* library = dlopen(option("wraps", "").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return host->error(OPDOCK_UNAVAILABLE, dlerror());

  std::list<Wrapper> fresh(1);
  Wrapper& wrapper = fresh.front();
  wrapper.fault = option("fault", "");
  wrapper.op = option("op", "");
  wrapper.argument = std::stoi(option("argument", "-1"));
  if (wrapper.fault == "exact-host" && host->struct_size > sizeof *host) {
    return host->error(OPDOCK_UNSUPPORTED, "a host of another version");
  }
  if (wrapper.fault == "unchecked-host") {
    static const OpdockSchemas none{sizeof none, nullptr, nullptr, 0, nullptr, 0};
    if (host->struct_size < sizeof *host) host->define_operators(registrar, &none);
  }
  wrapper.host = host;
  wrapper.inner_host = *host;
  wrapper.inner_host.add_kernel = add_kernel;
  wrapper.inner = reinterpret_cast<decltype(&opdock_plugin_entry)>(
      dlsym(library, "opdock_plugin_entry"))(&wrapper.inner_host);
  opening = &wrapper;
  if (OpdockStatus status = wrapper.inner->open(&wrapper.inner_host, registrar, state))
    return status;
  wrapper.state = *state;
  if (wrapper.inner->extension != nullptr) {
    wrapper.inner_devices = static_cast<const OpdockDevices*>(
        wrapper.inner->extension(*state, OPDOCK_DEVICE_EXTENSION));
  }
  if (wrapper.inner_devices != nullptr) {
    wrapper.devices = *wrapper.inner_devices;
    spoil_devices(wrapper);
  }
  const std::scoped_lock lock(wrappers_mutex);
  wrappers().splice(wrappers().begin(), fresh);
  return nullptr;
}

Wrapper* Wrapper::of(void* state) {
  const std::scoped_lock lock(wrappers_mutex);
  const auto found = std::ranges::find(wrappers(), state, &Wrapper::state);
  return found == wrappers().end() ? nullptr : &*found;
}

const void* Wrapper::extension(const char* name) {
  const std::string_view asked = name;
  const bool matches = fault == "any-version" ? asked.starts_with("opdock.device/")
                                              : asked == OPDOCK_DEVICE_EXTENSION;
  return matches && inner_devices != nullptr ? &devices : nullptr;
}

void Wrapper::close() {
  for (const auto& [device, stream] : own_streams) inner_devices->destroy_stream(state, stream);
  if (inner->close != nullptr) inner->close(state);
  const std::scoped_lock lock(wrappers_mutex);
  wrappers().remove_if([this](const Wrapper& other) { return &other == this; });
}

}  // namespace faulty
