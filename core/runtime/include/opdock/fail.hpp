// Formatting and throwing errors. Kept apart from error.hpp so that users need no fmt.
#pragma once

#include <opdock/describe_symbolic.hpp>
#include <opdock/dtype.hpp>
#include <opdock/error.hpp>

#include <fmt/base.h>

#include <span>
#include <string>
#include <string_view>

template <>
struct fmt::formatter<opdock::DType> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(opdock::DType dtype, format_context& context) {
    auto out = context.out();
    for (const char c : name(dtype)) *out++ = c;
    return out;
  }
};

template <>
struct fmt::formatter<opdock::SymInt> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(opdock::SymInt size, format_context& context) {
    auto out = context.out();
    for (const char c : describe(size)) *out++ = c;
    return out;
  }
};

namespace opdock {

[[noreturn, gnu::cold]] OPDOCK_API void throw_error(ErrorCode code, fmt::string_view format,
                                                    fmt::format_args args);

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorCode code, fmt::format_string<Args...> format,
                                                 Args... args) {
  throw_error(code, format.get(), fmt::make_format_args(args...));
}

/// Throws an Error for a bad argument or bad input.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Args...> format, Args... args) {
  throw_error(ErrorCode::kInvalidArgument, format.get(), fmt::make_format_args(args...));
}

/// What to say after `unknown thing "name"; `: the nearest choice if there is a near one, or else
/// the choices.
OPDOCK_API std::string suggest(std::string_view name, std::span<const std::string> choices);

OPDOCK_API std::string lower_case(std::string_view text);

}  // namespace opdock
