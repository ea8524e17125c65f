#pragma once

#include <opdock/tensor.hpp>

#include <mutex>

namespace opdock {

/// Restarts the random numbers of the whole process. One seed gives the same bits on every backend.
/// The seed at the start is 0.
OPDOCK_API void manual_seed(uint64_t seed);

/// Hands out runs of Philox counters under one key.
class OPDOCK_API Generator {
 public:
  constexpr Generator() = default;
  Generator(const Generator& other);
  Generator& operator=(const Generator&) = delete;

  /// The process's, unless this thread is inside a ForkedRandom.
  static Generator& current();

  void seed(uint64_t key);
  /// Random int32 elements. A fake result uses up no counter.
  Tensor draw(SymIntList size);

 private:
  mutable std::mutex mutex_;
  uint64_t key_ = 0;
  uint64_t counter_ = 0;
};

/// For a scope, this thread draws from a copy of its generator, which then ends.
class OPDOCK_API ForkedRandom {
 public:
  ForkedRandom();
  ForkedRandom(const ForkedRandom&) = delete;
  ForkedRandom& operator=(const ForkedRandom&) = delete;
  ~ForkedRandom();

 private:
  Generator copy_;
  Generator* outer_;
};

}  // namespace opdock
