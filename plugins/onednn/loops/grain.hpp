// The least work that is worth a thread. A call uses threads from twice its grain.
#pragma once

#include <cstdint>

namespace opdock::onednn {

/// Bytes of the widest operand, for loops that only wait for memory.
inline constexpr int64_t kStreamingGrain = 128 << 10;
/// The same for loops that evaluate a series, divide, or move one element at a time.
inline constexpr int64_t kComputingGrain = 32 << 10;

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace opdock::onednn
