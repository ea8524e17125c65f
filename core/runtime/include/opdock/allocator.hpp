// The pool that host tensors and scratch memory come from.
#pragma once

#include <opdock/export.hpp>

#include <cstddef>

namespace opdock {

struct MemoryStats {
  size_t in_use = 0;
  size_t cached = 0;
};

/// Counts bytes in blocks over 4 KiB. Smaller ones are pooled by each thread.
OPDOCK_API MemoryStats memory_stats();

/// Returns the cached blocks that `memory_stats` counts to the system.
OPDOCK_API void release_cached_memory();

}  // namespace opdock
