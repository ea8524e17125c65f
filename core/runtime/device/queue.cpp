#include "queue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "../host.hpp"
#include "driver.hpp"

namespace opdock::device {
namespace {

void raise_to(std::atomic<uint64_t>& value, uint64_t least) {
  uint64_t seen = value.load();
  while (seen < least && !value.compare_exchange_weak(seen, least)) {
  }
}

Error late_error(OpdockStatus status, Device device) {
  const std::string op = status->op;
  const Error cause = opdock::take_error(status);
  Error error(cause.code(),
              fmt::format("{} (in work queued on {})", cause.what(), describe(device)));
  if (!op.empty()) error.blame_for_good(op);
  return error;
}

}  // namespace

Marker::Marker(Queue& queue) : point_{&queue, queue.queued_.load()} {
  Driver& driver = queue.unit().driver;
  driver.require_open();
  if (!driver.has_events()) {
    queue.drain();
    return;
  }
  void* event = nullptr;
  queue.unit().check(driver.table.record_event(driver.state, queue.stream(), &event),
                     "record an event");
  const std::scoped_lock lock(driver.events_mutex_);
  driver.events_.insert(event);
  event_ = event;
}

Marker::~Marker() {
  Driver& driver = point_.queue->unit().driver;
  const std::scoped_lock lock(driver.events_mutex_);
  const auto found = event_ ? driver.events_.find(*event_) : driver.events_.end();
  if (found == driver.events_.end()) return;
  driver.table.destroy_event(driver.state, *found);
  driver.events_.erase(found);
}

bool Marker::is_pending() const { return event_ && !point_.queue->unit().driver.is_closed(); }

bool Marker::is_done() const {
  if (!is_pending()) return true;
  const Unit& unit = point_.queue->unit();
  bool done = false;
  unit.check(unit.driver.table.query_event(unit.driver.state, event_.value_or(nullptr), &done),
             "query an event");
  return done;
}

void Marker::synchronize() const {
  if (!is_pending()) return;
  const Unit& unit = point_.queue->unit();
  unit.check(unit.driver.table.synchronize_event(unit.driver.state, event_.value_or(nullptr)),
             "wait for an event");
}

Queue::Queue(Unit& unit) : unit_(unit) {
  const Driver& driver = unit.driver;
  if (!driver.has_streams()) return;
  unit.check(driver.table.create_stream(driver.state, unit.device.index, &stream_),
             "create a stream");
}

Point Queue::advance() {
  const uint64_t number = ++queued_;
  if (!unit_.driver.has_streams()) raise_to(finished_, number);
  return {this, number};
}

bool Queue::follows(Point point) const {
  if (point.queue == this || point.queue->has_settled(point.number)) return true;
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(awaited_, point.queue, &Point::queue);
  return found != awaited_.end() && found->number >= point.number;
}

void Queue::wait_for(Point point) {
  if (!follows(point)) wait_for(Marker(*point.queue));
}

void Queue::wait_for(const Marker& marker) {
  const Driver& driver = unit_.driver;
  driver.require_open();
  const Point point = marker.point_;
  if (&point.queue->unit().driver != &driver) {
    marker.synchronize();
  } else if (marker.event_) {
    unit_.check(driver.table.wait_event(driver.state, stream_, *marker.event_),
                "make a stream wait for an event");
  }
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(awaited_, point.queue, &Point::queue);
  if (found == awaited_.end()) {
    awaited_.push_back(point);
  } else {
    found->number = std::max(found->number, point.number);
  }
}

void Queue::drain() noexcept {
  const Driver& driver = unit_.driver;
  if (!driver.has_streams() || driver.is_closed()) return;
  // The plugin gives an error to one caller, who must have kept it before another returns.
  const std::scoped_lock lock(draining_);
  const uint64_t number = queued_.load();
  if (OpdockStatus status = driver.table.synchronize_stream(driver.state, stream_)) {
    keep(late_error(status, unit_.device));
  }
  raise_to(finished_, number);
}

void Queue::synchronize() {
  unit_.driver.require_open();
  drain();
  if (std::optional<Error> error = take_error()) throw *std::move(error);
}

void Queue::synchronize_with_sources() {
  std::vector<Queue*> all{this};
  for (size_t next = 0; next < all.size(); ++next) {
    Queue& queue = *all[next];
    queue.drain();
    const std::scoped_lock lock(queue.mutex_);
    for (const Point source : queue.awaited_) {
      if (std::ranges::find(all, source.queue) == all.end()) all.push_back(source.queue);
    }
  }
  // The furthest source's error is likely the cause of any other.
  for (size_t i = all.size(); i-- > 0;) {
    if (std::optional<Error> error = all[i]->take_error()) throw *std::move(error);
  }
  // Later reads need not wait for these queues again.
  for (Queue* queue : all) {
    const std::scoped_lock lock(queue->mutex_);
    std::erase_if(queue->awaited_, [](Point each) { return each.queue->has_settled(each.number); });
  }
}

void Queue::keep(std::optional<Error> error) {
  const std::scoped_lock lock(mutex_);
  if (!error_) error_ = std::move(error);
  failed_ = error_.has_value();
}

std::optional<Error> Queue::take_error() {
  const std::scoped_lock lock(mutex_);
  failed_ = false;
  return std::exchange(error_, std::nullopt);
}

}  // namespace opdock::device
