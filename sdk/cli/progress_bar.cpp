#include "progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <indicators/progress_bar.hpp>

#include <cstdio>
#include <cstdlib>
#include <sstream>

namespace opdock::cli {
namespace {

constexpr auto kInterval = std::chrono::milliseconds(100);
constexpr size_t kBarWidth = 30;

bool can_redraw() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

size_t columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// The library fits its line to stdout's width, and ends it when the bar is full. Only what lies
/// between is taken.
std::string draw(int64_t done, int64_t total, const std::string& label) {
  namespace option = indicators::option;
  std::ostringstream text;
  indicators::ProgressBar bar(option::BarWidth{kBarWidth}, option::MaxProgress{total},
                              option::PostfixText{label}, option::Stream{text});
  bar.set_progress(static_cast<size_t>(done));
  const std::string line = text.str();
  return line.substr(1, line.find(label) + label.size() - 1);
}

}  // namespace

ProgressBar::ProgressBar() : is_terminal_(can_redraw()) {}

void ProgressBar::show(int64_t done, int64_t total, int64_t failed) {
  if (!is_terminal_ || is_within_line_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_ && done < total) return;
  next_ = now + kInterval;
  const std::string label = fmt::format("{}/{} cases, {} failed", done, total, failed);
  // A line that wraps cannot be drawn over.
  fmt::print(stderr, "\r{:.{}}\033[K", draw(done, total, label), columns() - 1);
  is_drawn_ = true;
}

void ProgressBar::print(std::string_view text) {
  erase();
  std::fwrite(text.data(), 1, text.size(), stderr);
  is_within_line_ = !text.ends_with('\n');
}

void ProgressBar::erase() {
  if (is_drawn_) std::fputs("\r\033[K", stderr);
  is_drawn_ = false;
}

}  // namespace opdock::cli
