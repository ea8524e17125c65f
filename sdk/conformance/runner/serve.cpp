// A worker's side of runner/messages.hpp.
#include <opdock/backend.hpp>
#include <opdock/fail.hpp>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "runner/messages.hpp"
#include "runner/session.hpp"

namespace opdock::conformance {
namespace {

/// Moves the socket away from stdin, where a plugin or a program that it starts could read it.
int take_socket() {
  struct stat input = {};
  if (fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) {
    fail("only `opdock conform` can start a worker");
  }
  const int socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (socket < 0 || std::freopen("/dev/null", "r", stdin) == nullptr) {
    fail("a worker cannot open its files");
  }
  return socket;
}

std::optional<Message> wait_for_message(Channel& channel) {
  std::optional<Message> message = channel.take();
  while (!message && channel.receive()) message = channel.take();
  return message;
}

void serve(Channel& channel) {
  channel.send(Ready{});
  const std::optional<Message> first = wait_for_message(channel);
  if (!first) return;
  const Setup& setup = std::get<Setup>(*first);
  Session session(setup.config, setup.options,
                  [&](const Drawing& drawing) { channel.send(drawing); });
  channel.send(Ready{});
  while (const std::optional<Message> message = wait_for_message(channel)) {
    if (std::holds_alternative<AskForPlan>(*message)) {
      channel.send(session.plan());
      continue;
    }
    session.run(std::get<Request>(*message), [&](Result result) {
      channel.send(std::move(result));
      return true;
    });
  }
}

}  // namespace

int serve_as_worker() {
  // If the runner has died before this, no Setup will come, and the plugin never loads.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A run may crash hundreds of times.
  const rlimit no_core_files{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_files);
  // What a kernel printed must not die in a buffer.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  Channel channel(take_socket());
  try {
    serve(channel);
  } catch (const Error& error) {
    channel.send(Refusal{error.code(), error.what()});
  }
  opdock::shutdown();
  return 0;
}

}  // namespace opdock::conformance
