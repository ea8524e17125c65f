#pragma once

#include "judge/oracle.hpp"

namespace opdock::conformance {

/// What is wrong with a plugin's results, or nothing.
std::string compare(const Subject& subject, const Expected& expected, TensorList actual);

}  // namespace opdock::conformance
