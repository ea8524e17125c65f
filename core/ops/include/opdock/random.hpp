#pragma once

#include <opdock/export.hpp>

#include <cstdint>

namespace opdock {

/// Restarts the random numbers of the whole process. One seed gives the same bits on every backend.
/// The seed at the start is 0.
OPDOCK_API void manual_seed(uint64_t seed);

}  // namespace opdock
