// How the layers share work between threads.
#pragma once

#include <omp.h>

#include "backend.hpp"
#include "loops/grain.hpp"

namespace opdock::onednn {

/// The least work that is worth a thread, in nanoseconds. Timing each layer on one thread and on
/// two, over rising sizes on an AMD Zen 5, the second thread cost about 1 µs, drew level at about
/// 2 µs of work and gained a third or more from 4 µs.
inline constexpr int64_t kWorkPerThread = 2000;

/// How many threads a kernel may use here.
inline int thread_count(const plugin::Call& call) {
  if (omp_in_parallel() != 0) return 1;
  return backend(call).threads > 0 ? backend(call).threads : omp_get_max_threads();
}

/// Calls `body(begin, end)` on ranges that cover [0, count), where all of them together take about
/// `nanoseconds` on one thread.
template <class Body>
void share_work(const plugin::Call& call, int64_t count, int64_t nanoseconds, const Body& body) {
  if (nanoseconds < 2 * kWorkPerThread) [[likely]] {
    body(int64_t{0}, count);
    return;
  }
  const int64_t grain = count / (nanoseconds / kWorkPerThread);
  parallel_for(call, count, grain > 0 ? grain : 1, body);
}

}  // namespace opdock::onednn
