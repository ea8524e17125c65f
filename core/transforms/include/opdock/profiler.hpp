#pragma once

#include <opdock/watcher.hpp>

#include <chrono>
#include <deque>
#include <mutex>

namespace opdock {

/// Times each kernel that runs under a UseWatcher, on any number of threads.
class OPDOCK_API Profiler : public Watcher {
 public:
  struct Shape {
    DType dtype;
    std::vector<int64_t> sizes;
  };

  struct Event {
    const Operator* op;
    const Backend* backend;
    int64_t thread;                  ///< a number for the thread that made the call, from 1
    std::chrono::nanoseconds start;  ///< since the profiler was made
    std::chrono::nanoseconds duration;
    std::vector<Shape> inputs;  ///< the tensors that the kernel got
    std::vector<Shape> outputs;
  };

  void watch(const Launch& launch) override;

  /// In the order in which they ended. A kernel that fails leaves none.
  std::vector<Event> events() const;

  /// The events as JSON in the Chrome trace format, which Perfetto and chrome://tracing open.
  std::string chrome_trace() const;

 private:
  using Clock = std::chrono::steady_clock;

  const Clock::time_point origin_ = Clock::now();
  mutable std::mutex mutex_;
  std::deque<Event> events_;
};

}  // namespace opdock
