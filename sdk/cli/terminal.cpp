#include "terminal.hpp"

#include <opdock/operator.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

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

std::string printable_lines(std::string_view text, size_t indent) {
  std::vector<std::string> lines;
  for (const auto line : std::views::split(text, '\n')) {
    lines.push_back(printable({line.begin(), line.end()}));
  }
  return fmt::to_string(fmt::join(lines, '\n' + std::string(indent, ' ')));
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::vector<std::string_view> names_of(std::span<const Operator* const> ops) {
  std::vector<std::string_view> names;
  for (const Operator* op : ops) names.push_back(op->name());
  return names;
}

void tell(std::string_view message) {
  const std::string text = "opdock: " + printable_lines(message) + '\n';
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
