#include <opdock/log.hpp>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace opdock {
namespace {

void write_to_stderr(LogLevel level, std::string_view message) {
  if (level == LogLevel::kInfo && std::getenv("OPDOCK_VERBOSE") == nullptr) return;
  std::fprintf(stderr, "opdock: %s%.*s\n", level == LogLevel::kWarning ? "warning: " : "",
               static_cast<int>(message.size()), message.data());
}

constinit std::atomic<LogHandler> current_handler = write_to_stderr;

}  // namespace

LogHandler set_log_handler(LogHandler handler) {
  return current_handler.exchange(handler != nullptr ? handler : write_to_stderr);
}

void log_message(LogLevel level, std::string_view message) {
  current_handler.load()(level, message);
}

}  // namespace opdock
