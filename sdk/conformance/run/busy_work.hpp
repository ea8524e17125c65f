#pragma once

#include "run/target.hpp"

namespace opdock::conformance {

/// Queues some milliseconds of work on this thread's stream, with a kernel other than that of
/// `avoided`, if the plugin has one that will do. No verdict on a sound plugin depends on how long.
void keep_busy(const Target& target, const Operator* avoided = nullptr);

}  // namespace opdock::conformance
