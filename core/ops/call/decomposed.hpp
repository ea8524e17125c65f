#pragma once

#include <opdock/operator.hpp>

namespace opdock::call {

/// False while this thread repeats a call whose decomposition did not fit its device.
bool may_decompose(const Operator& op);

}  // namespace opdock::call
