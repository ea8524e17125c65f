#pragma once

#include <opdock/log.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opdock {
class Operator;
}

namespace opdock::cli {

inline constexpr int kDone = 0;
inline constexpr int kCheckFailed = 1;
inline constexpr int kBadInput = 2;

/// One line with every control character and bad byte spelled out, so that a name from a file
/// cannot steer the terminal.
std::string printable(std::string_view text);

/// The same, but it keeps the line breaks, and follows each with `indent` spaces.
std::string printable_lines(std::string_view text, size_t indent = 0);

/// "1 call", "2 calls"
std::string counted(int64_t count, std::string_view noun);

std::vector<std::string_view> names_of(std::span<const Operator* const> ops);

/// Writes a message, which may have several lines, to stderr.
void tell(std::string_view message);

/// A LogHandler that goes through `tell`.
void tell_log(LogLevel level, std::string_view message);

}  // namespace opdock::cli
