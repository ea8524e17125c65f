#pragma once

#include <csignal>
#include <iterator>
#include <string_view>

namespace opdock::conformance {

/// While one lives, a crash or a call of `exit` writes the last message to stderr and exits with
/// status 1.
class CrashNotice {
 public:
  CrashNotice();
  CrashNotice(const CrashNotice&) = delete;
  CrashNotice& operator=(const CrashNotice&) = delete;
  ~CrashNotice();

  static void set_message(std::string_view message);

 private:
  static constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
  struct sigaction replaced_[std::size(kSignals)] = {};
};

}  // namespace opdock::conformance
