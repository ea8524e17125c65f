#pragma once

#include <opdock/abi.h>

#include <cstdarg>
#include <cstdio>
#include <exception>
#include <new>

namespace opdock::plugin {

/// Thrown inside a plugin, and turned into an OpdockStatus before it reaches the host.
struct Error : std::exception {
  int32_t code = OPDOCK_INTERNAL;
  char message[400] = {};
  const char* what() const noexcept override { return message; }
};

/// Ends the kernel with one of the OPDOCK_* codes. The host adds the operator's name.
[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] inline void fail(int32_t code,
                                                                    const char* format, ...) {
  Error error;
  error.code = code;
  va_list args;
  va_start(args, format);
  std::vsnprintf(error.message, sizeof error.message, format, args);
  va_end(args);
  throw Error(error);
}

/// The status for the exception that is being handled.
[[gnu::cold, gnu::noinline]] inline OpdockStatus current_status(const OpdockHost& host) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return host.error(error.code, error.what());
  } catch (const std::bad_alloc&) {
    return host.error(OPDOCK_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return host.error(OPDOCK_INTERNAL, error.what());
  } catch (...) {
    return host.error(OPDOCK_INTERNAL, "the plugin threw an exception of an unknown type");
  }
}

}  // namespace opdock::plugin
