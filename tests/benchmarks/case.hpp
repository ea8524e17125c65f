// The cases are written once, and compiled against Opdock and against libtorch: `side.hpp` is one
// or the other.
#pragma once

#include <benchmark/benchmark.h>

#include "side.hpp"

namespace side {

template <class Make>
void add_case(const char* name, Make make) {
  benchmark::RegisterBenchmark(name, [make](benchmark::State& state) {
    const auto run = make();
    run();  // whatever the first call prepares is not timed
    for ([[maybe_unused]] auto iteration : state) {
      decltype(auto) result = run();
      benchmark::DoNotOptimize(&result);
    }
  })->UseRealTime();
}

inline Tensor positive(Sizes sizes) { return add(rand(sizes), 0.5); }
inline Tensor mask(Sizes sizes) { return gt(rand(sizes), 0.5); }
inline Tensor indices(Sizes sizes, int64_t below) {
  return to(mul(rand(sizes), below - 1), kInt64);
}
inline Tensor transposed(int64_t rows, int64_t columns) { return t(randn({columns, rows})); }
inline Tensor stepped(int64_t rows, int64_t columns) {
  return slice(randn({rows, 2 * columns}), 1, 0, 2 * columns, 2);
}
inline Tensor channels_last(int64_t n, int64_t c, int64_t h, int64_t w) {
  return permute(randn({n, h, w, c}), {0, 3, 1, 2});
}

void add_autograd_cases();
void add_small_cases();
void add_large_cases();
/// The typed and the boxed call of an empty kernel, which each side makes in its own way.
void add_call_cases();

}  // namespace side

/// Times `call`. What follows it are the captures that make its arguments.
#define CASE(name, call, ...) \
  add_case(name, [] { return [__VA_ARGS__]() -> decltype(auto) { return side::call; }; })
