#pragma once

#include "judge/allowance.hpp"
#include "judge/oracle.hpp"

namespace opdock::conformance {

/// What is wrong with a plugin's results, or nothing.
std::string compare(const Subject& subject, const Expected& expected, TensorList actual,
                    const Allowance& allowance = {});

}  // namespace opdock::conformance
