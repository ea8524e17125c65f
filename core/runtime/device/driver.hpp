// A backend's device extension, and the host's record of each of its devices.
#pragma once

#include <opdock/abi/device.h>
#include <opdock/backend.hpp>
#include <opdock/device.hpp>

#include <deque>
#include <set>

#include "block_cache.hpp"
#include "queue.hpp"

namespace opdock::device {

class Driver;

/// One device. Like its queues, it lives until the process ends.
class Unit {
 public:
  Unit(Driver& owner, Device which, DeviceInfo declared)
      : driver(owner), device(which), info(std::move(declared)), cache(*this) {}

  /// Throws for the host, and for a device that no backend has.
  static Unit& of(Device device);

  /// The one that this thread's work goes to.
  Queue& current_queue();
  /// One that nobody else has. After its last reference it is drained, and serves the next caller.
  std::shared_ptr<Queue> lend_queue();
  std::vector<Queue*> queues();

  /// Throws the status, if it is an error, as one of this device's.
  void check(OpdockStatus status, const char* action) const;

  Driver& driver;
  const Device device;
  const DeviceInfo info;
  BlockCache cache;

 private:
  Queue& default_queue();

  std::mutex mutex_;
  std::deque<Queue> queues_;
  std::vector<Queue*> idle_;
  std::shared_ptr<Queue> default_owner_;
  std::atomic<Queue*> default_ = nullptr;
};

class Driver {
 public:
  /// Checks the table, and gives the backend its devices. If it throws, nothing is registered.
  /// Calls must not overlap.
  static void open(Backend& backend, const OpdockDevices& offered, void* state);
  /// Finishes the queued work, and hands every buffer, event and stream back to its plugin.
  static void close_all();

  /// By Device::backend. Null if there is none.
  static const Backend* backend_numbered(uint16_t number);

  bool has_streams() const { return table.create_stream != nullptr; }
  bool has_events() const { return table.record_event != nullptr; }
  bool is_closed() const { return closed_.load(std::memory_order_acquire); }
  void require_open() const;

  const Backend& backend;
  const OpdockDevices table;
  void* const state;
  std::deque<Unit> units;

 private:
  friend class Marker;

  Driver(const Backend& owner, const OpdockDevices& functions, void* plugin_state)
      : backend(owner), table(functions), state(plugin_state) {}
  void close();

  std::atomic<bool> closed_ = false;
  std::mutex events_mutex_;
  std::multiset<void*> events_;  ///< those that a Marker holds
};

}  // namespace opdock::device
