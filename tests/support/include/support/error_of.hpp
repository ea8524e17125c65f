#pragma once

#include <exception>
#include <string>

namespace opdock::test {

/// The message of what `action` throws.
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace opdock::test
