#include "faulty.hpp"
#include "wrapper.hpp"

namespace faulty {
namespace {

void add_kernels(Plugin& plugin) {
  const char* fault = plugin.option("fault");
  plugin.make_state<std::string>(fault != nullptr ? fault : "");
  add_loops(plugin);
  add_layers(plugin);
}

OpdockStatus open(const OpdockHost* host, OpdockRegistrar* registrar, void** state) {
  const bool wraps = host->option(registrar, "wraps") != nullptr;
  return (wraps ? Wrapper::open : detail::open<add_kernels>)(host, registrar, state);
}

void close(void* state) {
  if (Wrapper* wrapper = Wrapper::of(state)) {
    wrapper->close();
  } else {
    detail::close(state);
  }
}

const void* extension(void* state, const char* name) {
  Wrapper* wrapper = Wrapper::of(state);
  return wrapper != nullptr ? wrapper->extension(name) : nullptr;
}

constexpr OpdockPlugin kPlugin{sizeof kPlugin, OPDOCK_ABI_VERSION, "faulty", "", open,
                               close,          extension};

}  // namespace
}  // namespace faulty

const OpdockPlugin* opdock_plugin_entry(const OpdockHost* /*host*/) { return &faulty::kPlugin; }
