// Two calls of one case that are under way together.
#pragma once

#include <array>

#include "run/check.hpp"

namespace opdock::conformance {

/// Each call is repeated on a thread of its own, and on a device in a stream of its own.
Outcome check_on_threads(const Target& target, const Case& of, std::array<Inputs*, 2> calls,
                         Random& random);

/// Both are queued on a new stream behind slow work and then their inputs. A kernel goes wrong if
/// it uses another stream, or if it leaves its work with memory that ends when it returns.
Outcome check_on_side_stream(const Target& target, const Case& of, std::array<Inputs*, 2> calls,
                             Random& random);

}  // namespace opdock::conformance
