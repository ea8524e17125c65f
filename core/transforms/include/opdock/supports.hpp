#pragma once

#include <opdock/backend.hpp>

namespace opdock {

/// Whether `backend` alone serves this call, with no fallback: its kernel, and those of the casts,
/// copies and pieces that the call needs. It runs no kernel and changes nothing. Tensors may be
/// fake, and symbolic sizes count as the example's. They count as lying on the backend's device,
/// where stand-ins take as much memory meanwhile. It throws what the call would for bad arguments.
OPDOCK_API bool supports(const Backend& backend, const Operator& op, ListRef<ValueRef> args);

}  // namespace opdock
