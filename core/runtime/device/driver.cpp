#include "driver.hpp"

#include <opdock/device_calls.hpp>
#include <opdock/fail.hpp>
#include <opdock/router.hpp>

#include <fmt/format.h>

#include <bit>

#include "../host.hpp"
#include "../table/table.hpp"

namespace opdock::device {
namespace {

constexpr size_t kMostDrivers = 4096;
constexpr int32_t kMostDevices = UINT8_MAX;

/// By Device::backend, so the first stays null.
constinit std::atomic<Driver*> drivers[kMostDrivers] = {};
constinit uint16_t last_number = 0;

/// Whether some of the functions are set, but not all.
template <class... Functions>
bool is_partial(Functions... functions) {
  return ((functions != nullptr) || ...) && ((functions == nullptr) || ...);
}

/// The rule that the table breaks, or nothing.
std::string objection(const OpdockDevices& table) {
  if (!OPDOCK_HAS(OpdockDevices, &table, download)) {
    return "its struct_size ends before `download`; set it to sizeof(OpdockDevices)";
  }
  if (table.device_type <= kDLCPU || table.device_type > UINT8_MAX) {
    return fmt::format("device_type is {}; use a DLDeviceType other than kDLCPU, such as kDLExtDev",
                       table.device_type);
  }
  if (table.count < 1 || table.count > kMostDevices) {
    return fmt::format("count is {}; it must be from 1 to {}, so with no device, fail in `open`",
                       table.count, kMostDevices);
  }
  if (table.preferred < 0 || table.preferred >= table.count) {
    return fmt::format("preferred is {}; it must be from 0 to {}", table.preferred,
                       table.count - 1);
  }
  if (table.allocate == nullptr || table.free == nullptr || table.upload == nullptr ||
      table.download == nullptr) {
    return "it must set allocate, free, upload and download";
  }
  if (is_partial(table.create_stream, table.destroy_stream, table.synchronize_stream)) {
    return "it must set all of create_stream, destroy_stream and synchronize_stream, or none";
  }
  if (is_partial(table.record_event, table.destroy_event, table.wait_event, table.query_event,
                 table.synchronize_event)) {
    return "it must set all of record_event, destroy_event, wait_event, query_event and "
           "synchronize_event, or none";
  }
  if (table.record_event != nullptr && table.create_stream == nullptr) {
    return "it has events and no streams; set create_stream too, or leave the events out";
  }
  return {};
}

[[noreturn]] void fail_table(const Backend& backend, const std::string& rule) {
  fail("backend \"{}\" has a wrong " OPDOCK_DEVICE_EXTENSION " table: {}", backend.name, rule);
}

DeviceInfo describe_unit(const Driver& driver, int32_t index) {
  OpdockDeviceInfo given{};
  given.struct_size = sizeof given;
  if (driver.table.describe != nullptr) driver.table.describe(driver.state, index, &given);
  if (given.alignment != 0 && !std::has_single_bit(given.alignment)) {
    fail_table(driver.backend, fmt::format("device {} has alignment {}; it must be a power of two",
                                           index, given.alignment));
  }
  return {.name = given.name != nullptr ? given.name : "",
          .memory_bytes = given.memory_bytes,
          .max_buffer_bytes = given.max_buffer_bytes,
          .max_rank = given.max_rank,
          .alignment = given.alignment,
          .contiguous_only = (given.flags & OPDOCK_DEVICE_CONTIGUOUS) != 0,
          .int64_as_int32 = (given.flags & OPDOCK_DEVICE_INT64_AS_INT32) != 0,
          .flush_to_zero = (given.flags & OPDOCK_DEVICE_FLUSH_TO_ZERO) != 0,
          .relaxed_division = (given.flags & OPDOCK_DEVICE_RELAXED_DIVISION) != 0};
}

}  // namespace

constinit std::atomic<bool> opened = false;

Unit& Unit::of(Device device) {
  Driver* driver = device.backend < kMostDrivers ? drivers[device.backend].load() : nullptr;
  if (driver == nullptr) {
    fail("{} is no backend's device; get one from find_device", describe(device));
  }
  if (device.index >= driver->units.size() || device.type != driver->table.device_type) {
    fail("backend \"{}\" has no device {}; its last is {}", driver->backend.name, device.index,
         driver->units.size() - 1);
  }
  return driver->units[device.index];
}

Queue& Unit::default_queue() {
  if (Queue* known = default_.load(std::memory_order_acquire)) return *known;
  const std::scoped_lock lock(mutex_);
  if (default_owner_ == nullptr) {
    default_owner_ = {&queues_.emplace_back(*this), [](Queue* /*kept*/) {}};
    default_.store(default_owner_.get(), std::memory_order_release);
  }
  return *default_owner_;
}

Queue& Unit::current_queue() {
  driver.require_open();
  Queue* own = UseStream::find(device);
  return own != nullptr ? *own : default_queue();
}

std::shared_ptr<Queue> Unit::lend_queue() {
  driver.require_open();
  Queue& heir = default_queue();
  const auto take = [&] {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) {
      idle_.reserve(queues_.size() + 1);
      return &queues_.emplace_back(*this);
    }
    Queue* last = idle_.back();
    idle_.pop_back();
    return last;
  };
  return {take(), [this, &heir](Queue* returned) {
            returned->drain();
            heir.keep(returned->take_error());
            const std::scoped_lock lock(mutex_);
            idle_.push_back(returned);
          }};
}

std::vector<Queue*> Unit::queues() {
  const std::scoped_lock lock(mutex_);
  std::vector<Queue*> all;
  all.reserve(queues_.size());
  for (Queue& queue : queues_) all.push_back(&queue);
  return all;
}

void Unit::check(OpdockStatus status, const char* action) const {
  if (status == nullptr) return;
  const Error error = take_error(status);
  fail(error.code(), "{} could not {}: {}", describe(device), action, error.what());
}

void Driver::open(Backend& backend, const OpdockDevices& offered, void* state) {
  const OpdockDevices table = read_struct(offered);
  if (const std::string rule = objection(table); !rule.empty()) fail_table(backend, rule);
  const auto number = static_cast<uint16_t>(last_number + 1);
  if (number == kMostDrivers) {
    fail("backend \"{}\" is past the limit of {} that have devices", backend.name, number - 1);
  }
  std::unique_ptr<Driver> driver(new Driver(backend, table, state));
  for (int32_t index = 0; index < table.count; ++index) {
    const Device device{static_cast<uint8_t>(table.device_type), static_cast<uint8_t>(index),
                        number};
    driver->units.emplace_back(*driver, device, describe_unit(*driver, index));
    backend.devices.push_back(device);
  }
  backend.device = backend.devices[static_cast<size_t>(table.preferred)];
  drivers[number] = driver.release();
  last_number = number;
  if (opened.exchange(true)) return;
  Router::drop_routes();
  OperatorTable::refresh_all();
}

const Backend* Driver::backend_numbered(uint16_t number) {
  const Driver* driver = number < kMostDrivers ? drivers[number].load() : nullptr;
  return driver != nullptr ? &driver->backend : nullptr;
}

void Driver::close_all() {
  for (uint16_t number = 1; number <= last_number; ++number) drivers[number].load()->close();
}

void Driver::close() {
  if (is_closed()) return;
  for (Unit& unit : units) {
    for (Queue* queue : unit.queues()) queue->drain();
  }
  closed_.store(true, std::memory_order_release);
  {
    const std::scoped_lock lock(events_mutex_);
    for (void* event : std::exchange(events_, {})) table.destroy_event(state, event);
  }
  for (Unit& unit : units) {
    unit.cache.close();
    if (!has_streams()) continue;
    for (const Queue* queue : unit.queues()) table.destroy_stream(state, queue->stream());
  }
}

void Driver::require_open() const {
  if (is_closed()) fail(ErrorCode::kUnavailable, "the backends have been shut down");
}

}  // namespace opdock::device
