// What device.hpp offers to programs.
#include <opdock/device_calls.hpp>
#include <opdock/fail.hpp>
#include <opdock/router.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "driver.hpp"

namespace opdock {

using device::Unit;

const DeviceInfo& info_of(Device device) {
  static const auto* const unlimited = new DeviceInfo;
  return device.is_host() ? *unlimited : Unit::of(device).info;
}

const Backend* backend_of(Device device) {
  return device.is_host() ? nullptr : &Unit::of(device).driver.backend;
}

std::string describe(Device device) {
  if (const Backend* backend = device::Driver::backend_numbered(device.backend)) {
    return fmt::format("{}:{}", backend->name, device.index);
  }
  return device == kHost ? "cpu" : fmt::format("device({}, {})", device.type, device.index);
}

Device find_device(std::string_view name) {
  const std::string wanted = lower_case(name);
  if (wanted == "cpu") return kHost;
  std::vector<std::string> names{"cpu"};
  for (const Backend* backend : Router::current().backends()) {
    if (lower_case(backend->name) == wanted) return backend->device;
    for (const Device device : backend->devices) {
      if (lower_case(names.emplace_back(describe(device))) == wanted) return device;
    }
  }
  fail("unknown device \"{}\"; {}", name, suggest("", names));
}

Device default_device() {
  if (thread_state.device != kNoDevice) return thread_state.device;
  return Router::current().backends().front()->device;
}

bool Event::is_done() const { return marker_->is_done(); }
void Event::synchronize() const { marker_->synchronize(); }

namespace {

Unit& unit_with_streams(Device device) {
  if (device == kHost) fail("the host has no streams, since its work is done when a call returns");
  return Unit::of(device);
}

}  // namespace

Stream::Stream(Device device) : queue_(unit_with_streams(device).lend_queue()) {}

Stream Stream::current(Device device) {
  return Stream(unit_with_streams(device).current_queue().shared_from_this());
}

Device Stream::device() const { return queue_->unit().device; }
void Stream::synchronize() const { queue_->synchronize(); }
Event Stream::record() const { return Event(std::make_shared<const device::Marker>(*queue_)); }
void Stream::wait(const Event& event) const { queue_->wait_for(*event.marker_); }

device::Queue* UseStream::find(Device device) {
  for (const UseStream* each = thread_state.streams; each != nullptr; each = each->outer_) {
    if (each->stream_.device() == device) return each->stream_.queue_.get();
  }
  return nullptr;
}

void synchronize(Device device) {
  if (device.is_host()) return;
  Unit& unit = Unit::of(device);
  unit.driver.require_open();
  const std::vector<device::Queue*> queues = unit.queues();
  for (device::Queue* queue : queues) queue->drain();
  for (device::Queue* queue : queues) {
    if (std::optional<Error> error = queue->take_error()) throw *std::move(error);
  }
}

MemoryStats memory_stats(Device device) {
  return device.is_host() ? memory_stats() : Unit::of(device).cache.stats();
}

void release_cached_memory(Device device) {
  if (device.is_host()) return release_cached_memory();
  Unit::of(device).cache.release();
}

int64_t scratch_budget() {
  constexpr uint64_t kUsual = uint64_t{64} << 20U;
  constexpr uint64_t kMost = uint64_t{256} << 20U;
  const DeviceInfo& info = info_of(device::any_opened() ? default_device() : kHost);
  // A decomposition holds several temporaries at once, beside the model.
  uint64_t budget = info.memory_bytes != 0 ? std::min(info.memory_bytes / 16, kMost) : kUsual;
  if (info.max_buffer_bytes != 0) budget = std::min(budget, info.max_buffer_bytes);
  return static_cast<int64_t>(std::max<uint64_t>(budget, 1));
}

}  // namespace opdock
