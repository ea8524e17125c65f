// What the runner and a worker say to each other over a socket, which is the worker's stdin.
//
// The worker says Ready, gets a Setup, loads the plugin and says Ready again. It then answers
// AskForPlan with a Plan, and a Request with a Result for each case, after any Drawings. In place
// of any answer may come a Refusal. When the socket closes, it closes the plugin and exits.
#pragma once

#include <opdock/error.hpp>

#include <optional>
#include <variant>

#include "runner/executor.hpp"

namespace opdock::conformance {

struct Ready {};
struct AskForPlan {};

struct Setup {
  Config config;
  Options options;
};

/// An Error that the options caused.
struct Refusal {
  ErrorCode code = ErrorCode::kInvalidArgument;
  std::string message;
};

using Message = std::variant<Ready, Setup, AskForPlan, Plan, Request, Drawing, Result, Refusal>;

/// One end of the socket, which it owns.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  int socket() const { return socket_; }
  /// Does nothing if the other end is closed, which `receive` then shows.
  void send(const Message& message) const;
  /// Waits for some bytes. False if the other end is closed.
  bool receive();
  /// The next message that has been received whole. Throws std::exception for garbage.
  std::optional<Message> take();

 private:
  int socket_;
  std::string bytes_;
  size_t taken_ = 0;
};

}  // namespace opdock::conformance
