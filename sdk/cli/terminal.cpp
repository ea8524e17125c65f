#include "terminal.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <ranges>

namespace opdock::cli {

std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  std::string plain;
  for (size_t i = 1; i + 1 < quoted.size(); ++i) {
    // Quotes and backslashes do no harm.
    if (quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\')) ++i;
    plain += quoted[i];
  }
  return plain;
}

void tell(std::string_view message) {
  std::string text = "opdock: ";
  for (const auto line : std::views::split(message, '\n')) {
    text += printable({line.begin(), line.end()}) + '\n';
  }
  std::fflush(stdout);
  std::fputs(text.c_str(), stderr);
}

void tell_log(LogLevel level, std::string_view message) {
  if (level == LogLevel::kWarning) {
    tell(fmt::format("warning: {}", message));
  } else if (std::getenv("OPDOCK_VERBOSE") != nullptr) {
    tell(message);
  }
}

}  // namespace opdock::cli
