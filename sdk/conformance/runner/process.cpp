#include "runner/process.hpp"

#include <opdock/fail.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <system_error>

namespace opdock::conformance {
namespace {

constexpr size_t kOutputKept = 600;
constexpr int kSliceMilliseconds = 100;

/// Returns 0 or an errno.
int spawn(pid_t& id, const std::vector<std::string>& command, int socket, int output) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  // Each worker has a thread for each core, and those that spin would hold up the other workers.
  std::string passive = "OMP_WAIT_POLICY=passive";
  if (std::getenv("OMP_WAIT_POLICY") == nullptr) variables.push_back(passive.data());
  variables.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  const int cause =
      posix_spawn(&id, arguments[0], &actions, nullptr, arguments.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  return cause;
}

std::string describe_status(int status) {
  if (!WIFSIGNALED(status)) {
    return fmt::format("the process exited with status {}", WEXITSTATUS(status));
  }
  const int signal = WTERMSIG(status);
  if (signal == SIGKILL) return "the process was killed, perhaps for lack of memory";
  return fmt::format("the process crashed with signal {} ({})", signal, strsignal(signal));
}

}  // namespace

Process::Process(const std::vector<std::string>& command) {
  int sockets[2] = {-1, -1};
  int ends[2] = {-1, -1};
  const bool opened = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
                      pipe2(ends, O_CLOEXEC) == 0;
  const int cause = opened ? spawn(id_, command, sockets[1], ends[1]) : errno;
  channel_.emplace(sockets[0]);
  pipe_ = ends[0];
  close(sockets[1]);
  close(ends[1]);
  if (cause == 0) return;
  close(pipe_);
  fail(ErrorCode::kUnavailable, "cannot start the worker {}: {}; --jobs 0 needs none", command[0],
       std::generic_category().message(cause));
}

Process::~Process() {
  if (!status_) {
    kill(id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  if (pipe_ >= 0) close(pipe_);
}

void Process::send(const Message& message) {
  last_output_.clear();
  channel_->send(message);
}

void Process::read_output() {
  char piece[1U << 16U];
  const ssize_t count = read(pipe_, piece, sizeof piece);
  if (count == 0) close(std::exchange(pipe_, -1));
  if (count <= 0) return;
  const std::string_view text(piece, static_cast<size_t>(count));
  if (output_) output_(text);
  last_output_ += text;
  if (last_output_.size() <= kOutputKept) return;
  const size_t cut = last_output_.size() - kOutputKept;
  const size_t line = last_output_.find('\n', cut);
  last_output_.erase(0, line < last_output_.size() - 1 ? line + 1 : cut);
}

bool Process::listen(int milliseconds) {
  pollfd files[] = {{pipe_, POLLIN, 0}, {is_connected_ ? channel_->socket() : -1, POLLIN, 0}};
  if (poll(files, std::size(files), milliseconds) <= 0) return false;
  if (files[0].revents != 0) read_output();
  if (files[1].revents != 0) is_connected_ = channel_->receive();
  return true;
}

std::optional<Message> Process::wait(double timeout) {
  using Clock = std::chrono::steady_clock;
  for (double waited = 0;;) {
    try {
      if (std::optional<Message> message = channel_->take()) return message;
    } catch (const std::exception&) {
      throw death(Ending::kCrashed, "the process sent garbage, so its memory is damaged");
    }
    if (waited > timeout) {
      throw death(Ending::kHung, fmt::format("the process gave no answer in {} s", timeout));
    }
    const Clock::time_point start = Clock::now();
    // The socket stays open after a crash if the plugin has forked, so silence prompts a look too.
    if (!listen(is_connected_ && !status_ ? kSliceMilliseconds : 1)) {
      if (status_) return std::nullopt;
      if (int status = 0; waitpid(id_, &status, WNOHANG) != 0) status_ = status;
    }
    // Time that the whole run spends suspended does not count.
    waited += std::min(std::chrono::duration<double>(Clock::now() - start).count(),
                       2e-3 * kSliceMilliseconds);
  }
}

Death Process::death(Ending ending, std::string cause) const {
  return {ending, std::move(cause),
          last_output_.substr(0, last_output_.find_last_not_of('\n') + 1)};
}

Message Process::receive(double timeout) {
  std::optional<Message> message = wait(timeout);
  if (!message) throw death(Ending::kCrashed, describe_status(*status_));
  if (const auto* refusal = std::get_if<Refusal>(&*message)) {
    throw Error(refusal->code, refusal->message);
  }
  return std::move(*message);
}

void Process::finish(double timeout) {
  last_output_.clear();
  ::shutdown(channel_->socket(), SHUT_WR);
  while (wait(timeout)) {
  }
  if (*status_ != 0) throw death(Ending::kCrashed, describe_status(*status_));
}

}  // namespace opdock::conformance
