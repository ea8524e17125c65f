#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace opdock::cli {

/// A line on stderr, if that is a terminal. It is erased when this ends.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(int64_t done, int64_t total, int64_t failed);
  /// Writes other text to stderr, clear of the bar.
  void print(std::string_view text);

 private:
  void erase();

  bool is_terminal_;
  bool is_drawn_ = false;
  bool is_within_line_ = false;  ///< of other text, which the bar must not overwrite
  std::chrono::steady_clock::time_point next_;
};

}  // namespace opdock::cli
