#pragma once

#include "recorded_case.hpp"

namespace opdock::test {

/// Makes the recorded call on this thread's backends. Says how the outcome differs from PyTorch's,
/// or is empty. Another value counts before another layout, and a write outside the results first.
std::string disagreement(const Json& recorded);

}  // namespace opdock::test
