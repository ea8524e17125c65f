// The least work that is worth a thread. A call uses threads from twice its grain.
//
// Measured on two Zen 5 cores by timing float32 calls of 16 KiB to 1 MiB, back to back, with one
// thread and with two. A second thread cost about 0.8 us. It broke even at 128 KiB for add, at 256
// KiB for sum, and at 64 KiB for exp.
#pragma once

#include <cstdint>

namespace opdock::onednn {

/// Bytes of the widest operand, for loops that only wait for memory.
inline constexpr int64_t kStreamingGrain = 128 << 10;
/// The same for loops that evaluate a series, divide, or move one element at a time.
inline constexpr int64_t kComputingGrain = 32 << 10;

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace opdock::onednn
