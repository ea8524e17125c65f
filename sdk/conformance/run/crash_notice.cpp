#include "run/crash_notice.hpp"

#include <unistd.h>

#include <cstdlib>

namespace opdock::conformance {
namespace {

// Not on the heap, which the kernel may have damaged.
char notice[4096];
size_t notice_size = 0;

void report(int /*signal*/) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, notice, notice_size);
  _exit(1);
}

void report_exit() {
  if (notice_size > 0) report(0);
}

}  // namespace

CrashNotice::CrashNotice() {
  struct sigaction action = {};
  action.sa_handler = report;
  for (size_t i = 0; i < std::size(kSignals); ++i) sigaction(kSignals[i], &action, &replaced_[i]);
  // Exit handlers run newest first, so this comes before those that close the backends.
  std::atexit(report_exit);
  std::at_quick_exit(report_exit);
}

CrashNotice::~CrashNotice() {
  notice_size = 0;
  for (size_t i = 0; i < std::size(kSignals); ++i) sigaction(kSignals[i], &replaced_[i], nullptr);
}

void CrashNotice::set_message(std::string_view message) {
  notice_size = message.copy(notice, sizeof notice);
}

}  // namespace opdock::conformance
