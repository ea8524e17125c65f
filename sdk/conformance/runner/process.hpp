#pragma once

#include <sys/types.h>

#include "runner/messages.hpp"

namespace opdock::conformance {

/// A worker process, from the runner's side. It is killed when this ends.
class Process {
 public:
  /// Starts a new program: a fork would inherit the state of threads and drivers.
  explicit Process(const std::vector<std::string>& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// From now on, passes on what it prints.
  void set_output(Output output) { output_ = std::move(output); }
  void send(const Message& message);
  /// Throws a Death if it ends first or takes more than `timeout` seconds, and an Error for a
  /// Refusal.
  Message receive(double timeout);
  /// Tells it to exit. Throws a Death unless it does so in time, with status 0.
  void finish(double timeout);

 private:
  /// Nothing if the process has ended.
  std::optional<Message> wait(double timeout);
  /// False if neither the socket nor the pipe had anything for that long.
  bool listen(int milliseconds);
  void read_output();
  Death death(Ending ending, std::string cause) const;

  pid_t id_ = 0;
  std::optional<int> status_;  ///< once it has been waited for
  std::optional<Channel> channel_;
  bool is_connected_ = true;
  int pipe_ = -1;  ///< from its stdout and stderr
  Output output_;
  std::string last_output_;  ///< since the last message to it
};

}  // namespace opdock::conformance
