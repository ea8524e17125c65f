#pragma once

#include <opdock/backend.hpp>

namespace opdock {

enum class Support : uint8_t {
  kNone,
  kDecomposed,  ///< routing serves a kernel op through its decomposition
  kWhole,
};

/// The trial behind `supports`.
Support support_for(const Backend& backend, const Operator& op, ListRef<ValueRef> args);

}  // namespace opdock
