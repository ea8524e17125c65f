// What the examples in the docs may use, and a way to read what they print.
#pragma once

#include <opdock/opdock.hpp>

#include <gtest/gtest.h>

#include <iostream>
#include <sstream>
#include <thread>

namespace opdock::test {

/// Collects what goes to std::cout while it lives.
class Printed {
 public:
  Printed() : outer_(std::cout.rdbuf(text_.rdbuf())) {}
  Printed(const Printed&) = delete;
  Printed& operator=(const Printed&) = delete;
  ~Printed() { std::cout.rdbuf(outer_); }

  /// The text since the last call.
  std::string take() {
    std::string text = text_.str();
    text_.str({});
    return text;
  }

 private:
  std::ostringstream text_;
  std::streambuf* outer_;
};

}  // namespace opdock::test
