// The host's side of the ABI.
#pragma once

#include <opdock/backend.hpp>

#include <set>

struct OpdockError {
  int32_t code;
  std::string message;
};

struct OpdockRegistrar {
  opdock::Backend& backend;
  const std::map<std::string, std::string>& options;
  std::set<std::string> asked_for = {};
};

namespace opdock {

extern const OpdockHost kHostTable;

/// Frees a plugin's error, and returns it as ours.
Error take_error(OpdockStatus status);

/// Checks a kernel that a plugin offers, and adds it or records why not.
void add_kernel(Backend& backend, const OpdockKernel& offered);

}  // namespace opdock
