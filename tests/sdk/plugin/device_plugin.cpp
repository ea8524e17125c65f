// A device plugin over <opdock/plugin/device.hpp>. Its work is done at once, but its errors wait
// for a synchronisation.
#include <opdock/plugin/device.hpp>

#include <optional>

namespace {

using namespace opdock::plugin;

constexpr uint64_t kMemory = 1 << 20;

char* address_of(Place place) { return static_cast<char*>(place.handle) + place.offset; }
float* floats(Place place) { return reinterpret_cast<float*>(address_of(place)); }

/// Only what a driver must have.
struct SmallDriver {
  void* allocate(int32_t /*device*/, uint64_t bytes) {
    if (bytes > kMemory) throw std::bad_alloc();
    return operator new(bytes);
  }
  void free(int32_t /*device*/, void* handle) { operator delete(handle); }
  void upload(Queue /*queue*/, Place to, const void* from, uint64_t bytes) {
    std::memcpy(address_of(to), from, bytes);
  }
  void download(Queue /*queue*/, void* to, Place from, uint64_t bytes) {
    std::memcpy(to, address_of(from), bytes);
  }
};

using Stream = std::optional<LateError>;

bool is_busy = false;  ///< from `keep_state` until a synchronisation
int ended_while_busy = 0;

struct FullDriver : SmallDriver {
  void describe(int32_t device, OpdockDeviceInfo& info) {
    info.name = device == 0 ? "first" : "second";
    info.max_rank = 5;
  }
  void copy_from_peer(Queue queue, Place to, int32_t /*from_device*/, Place from, uint64_t bytes) {
    upload(queue, to, address_of(from), bytes);
  }

  void* create_stream(int32_t /*device*/) { return new Stream; }
  void destroy_stream(void* stream) { delete static_cast<Stream*>(stream); }
  void synchronize_stream(void* stream) {
    is_busy = false;
    if (const Stream error = std::exchange(*static_cast<Stream*>(stream), {})) {
      throw LateError(*error);
    }
  }

  void* record_event(void* stream) { return stream; }
  void destroy_event(void* /*event*/) {}
  void wait_event(void* /*stream*/, void* /*event*/) {}
  bool query_event(void* /*event*/) { return true; }
  void synchronize_event(void* /*event*/) {}
};

/// Goes by way of scratch memory.
void negate(Call& call, In self, Out out) {
  float* negated = floats(device_scratch(call, out.numel() * sizeof(float)));
  for (int64_t i = 0; i < out.numel(); ++i) negated[i] = -floats(place_of(self))[i];
  std::memcpy(floats(place_of(out)), negated, out.numel() * sizeof(float));
}

/// Fails late.
void refuse(Call& call, In /*self*/, Out /*out*/) {
  try {
    fail(OPDOCK_INTERNAL, "device %d is too hot", queue_of(call).device);
  } catch (const Error& error) {
    static_cast<Stream*>(queue_of(call).stream)->emplace(operator_name(call), error);
  }
}

/// Keeps state that serves one call. It gives how many earlier states ended under their work.
void keep_state(Call& call, In self, Out out) {
  struct State {
    ~State() { ended_while_busy += is_busy ? 1 : 0; }
  };
  call.prepared("key", 3, [] { return State(); }, self.abi().storage);
  is_busy = true;
  *floats(place_of(out)) = static_cast<float>(ended_while_busy);
}

/// Gives the number that `other` is in host memory, or else -1.
void show_number(Call& /*call*/, In /*self*/, In other, Out out) {
  *floats(place_of(out)) = is_host_number(other) ? *other.data<float>() : -1;
}

}  // namespace

OPDOCK_PLUGIN(toy, plugin) {
  if (plugin.int_option("full", 0, 0, 1) == 1) {
    add_devices(plugin, plugin.make_state<FullDriver>(), {.count = 2, .preferred = 1});
    plugin.impl(aten::exp, refuse, {.dtypes = {f32}})
        .impl(aten::log, keep_state, {.dtypes = {f32}});
  } else {
    add_devices(plugin, plugin.make_state<SmallDriver>(), {});
  }
  plugin.impl(aten::neg, negate, {.dtypes = {f32}, .contiguous = true})
      .impl(aten::mul_Tensor, show_number, {.dtypes = {f32}, .host_numbers = true})
      .impl(aten::div_Tensor, show_number, {.dtypes = {f32}});
}
