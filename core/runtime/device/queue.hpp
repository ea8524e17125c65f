// A plugin's stream, and how far its work is known to have come.
#pragma once

#include <opdock/error.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace opdock::device {

class Queue;
class Unit;

/// All of a queue's work up to a number from `Queue::advance`.
struct Point {
  Queue* queue;
  uint64_t number;
};

/// A plugin's event.
class Marker {
 public:
  /// After all the work that the queue has been given. A device with no events finishes that first.
  explicit Marker(Queue& queue);
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker();

  bool is_done() const;
  void synchronize() const;

 private:
  friend class Queue;

  bool is_pending() const;

  Point point_;
  std::optional<void*> event_;
};

/// Any number of threads may use it.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  explicit Queue(Unit& unit);

  Unit& unit() const { return unit_; }
  void* stream() const { return stream_; }

  /// Numbers the work that this thread has just queued.
  Point advance();
  /// Whether work that is queued now is known to start after the point, and to learn of its errors.
  bool follows(Point point) const;
  /// Makes it so.
  void wait_for(Point point);
  void wait_for(const Marker& marker);

  bool has_finished(uint64_t number) const { return finished_.load() >= number; }
  /// Waits for the work so far. An error stays here until somebody takes it.
  void drain() noexcept;
  /// Drains it, and throws the error.
  void synchronize();
  /// The same, also for the queues that it has waited for, whose failures spoil its results.
  void synchronize_with_sources();

  /// Only the first is kept.
  void keep(std::optional<Error> error);
  std::optional<Error> take_error();

 private:
  friend class Marker;

  /// Whether the work has finished, and left no error that is still to be thrown.
  bool has_settled(uint64_t number) const { return has_finished(number) && !failed_; }

  Unit& unit_;
  void* stream_ = nullptr;
  std::atomic<uint64_t> queued_ = 0;
  std::atomic<uint64_t> finished_ = 0;
  std::atomic<bool> failed_ = false;  ///< whether `error_` is set
  std::mutex draining_;
  mutable std::mutex mutex_;
  std::vector<Point> awaited_;  ///< the latest of each other queue
  std::optional<Error> error_;
};

}  // namespace opdock::device
