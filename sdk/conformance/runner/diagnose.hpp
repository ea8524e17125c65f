// Running a failed case again, to find the least that it takes.
#pragma once

#include <atomic>

#include "runner/schedule.hpp"

namespace opdock::conformance {

/// Shrinks the case, or finds the earlier cases that it needs, and rewrites `failure` to suit.
/// Replaying a process is slow, so each that is replayed takes one of `replays`.
void diagnose(Failure& failure, const Mishap& mishap, const Options& options, Executor& executor,
              std::atomic<int>& replays);

}  // namespace opdock::conformance
