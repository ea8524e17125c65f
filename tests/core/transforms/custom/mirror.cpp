// A device whose only kernel is that of its own operator.
#include <mirror/plugin/operators.hpp>
#include <opdock/plugin/device.hpp>

#include <algorithm>

namespace {

using namespace opdock::plugin;

char* address_of(Place place) { return static_cast<char*>(place.handle) + place.offset; }

struct Driver {
  void* allocate(int32_t /*device*/, uint64_t bytes) { return operator new(bytes); }
  void free(int32_t /*device*/, void* handle) { operator delete(handle); }
  void upload(Queue /*queue*/, Place to, const void* from, uint64_t bytes) {
    std::memcpy(address_of(to), from, bytes);
  }
  void download(Queue /*queue*/, void* to, Place from, uint64_t bytes) {
    std::memcpy(to, address_of(from), bytes);
  }
};

void reversed(Call& /*call*/, In self, Out out) {
  const auto* first = reinterpret_cast<const float*>(address_of(place_of(self)));
  std::reverse_copy(first, first + self.numel(),
                    reinterpret_cast<float*>(address_of(place_of(out))));
}

}  // namespace

OPDOCK_PLUGIN(mirror, plugin) {
  add_devices(plugin, plugin.make_state<Driver>(), {});
  plugin.define(opdock_mirror_schemas)
      .impl(mirror::reversed, reversed, {.dtypes = {f32}, .contiguous = true});
}
