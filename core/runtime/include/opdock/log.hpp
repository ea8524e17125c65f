#pragma once

#include <opdock/export.hpp>

#include <cstdint>
#include <string_view>

namespace opdock {

enum class LogLevel : uint8_t { kInfo, kWarning };

/// May be called on any thread.
using LogHandler = void (*)(LogLevel level, std::string_view message);

/// Returns the handler that it replaces. The first one writes warnings to stderr, and other
/// messages only if OPDOCK_VERBOSE is set.
OPDOCK_API LogHandler set_log_handler(LogHandler handler);

OPDOCK_API void log_message(LogLevel level, std::string_view message);

}  // namespace opdock
