#pragma once

#include <opdock/abi.h>
#include <opdock/export.hpp>

#include <exception>
#include <string>
#include <string_view>

namespace opdock {

enum class ErrorCode : uint8_t {
  kInvalidArgument = OPDOCK_INVALID_ARGUMENT,
  kOutOfRange = OPDOCK_OUT_OF_RANGE,
  kOutOfMemory = OPDOCK_OUT_OF_MEMORY,
  kUnsupported = OPDOCK_UNSUPPORTED,
  kUnavailable = OPDOCK_UNAVAILABLE,
  kInternal = OPDOCK_INTERNAL,
};

/// Every failure that Opdock reports.
class OPDOCK_API Error : public std::exception {
 public:
  Error(ErrorCode code, std::string message) : code_(code), text_(std::move(message)) {}

  ErrorCode code() const { return code_; }
  const char* what() const noexcept override { return text_.c_str(); }

  /// Starts the message with this operator's name, in place of any other. Each operator does so as
  /// the error passes through it, which leaves the one that the user called.
  void blame(std::string_view op);
  /// The same, and later calls change nothing. For queued work, whose error surfaces elsewhere.
  void blame_for_good(std::string_view op);

 private:
  ErrorCode code_;
  bool settled_ = false;
  size_t prefix_ = 0;
  std::string text_;
};

}  // namespace opdock
