#include "run/crash_notice.hpp"

#include <unistd.h>

namespace opdock::conformance {
namespace {

// Not on the heap, which the kernel may have damaged.
char notice[4096];
size_t notice_size = 0;

void report(int /*signal*/) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, notice, notice_size);
  _exit(1);
}

}  // namespace

CrashNotice::CrashNotice() {
  struct sigaction action = {};
  action.sa_handler = report;
  for (size_t i = 0; i < std::size(kSignals); ++i) sigaction(kSignals[i], &action, &replaced_[i]);
}

CrashNotice::~CrashNotice() {
  for (size_t i = 0; i < std::size(kSignals); ++i) sigaction(kSignals[i], &replaced_[i], nullptr);
}

void CrashNotice::set_message(std::string_view message) {
  notice_size = message.copy(notice, sizeof notice);
}

}  // namespace opdock::conformance
