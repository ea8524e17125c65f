// The host's side of the ABI.
#pragma once

#include <opdock/backend.hpp>

#include <algorithm>
#include <cstring>
#include <set>

#include "operator_offer.hpp"

struct OpdockError {
  int32_t code;
  std::string message;
  std::string op = {};  ///< for queued work
};

struct OpdockRegistrar {
  opdock::Backend& backend;
  const std::map<std::string, std::string>& options;
  std::set<std::string> asked_for = {};
  opdock::OperatorOffer operators = {};
};

namespace opdock {

extern const OpdockHost kHostTable;

/// A plugin's struct at our size: a smaller one reads as zeros at its end, and a larger one's end
/// is not read.
template <class Struct>
Struct read_struct(const Struct& theirs) {
  Struct ours{};
  std::memcpy(&ours, &theirs, std::min<size_t>(theirs.struct_size, sizeof ours));
  return ours;
}

/// Frees a plugin's error, and returns it as ours.
Error take_error(OpdockStatus status);

/// Checks a kernel that a plugin offers, and adds it or records why not.
void add_kernel(Backend& backend, const OpdockKernel& offered);

}  // namespace opdock
