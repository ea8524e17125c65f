#pragma once

#include <opdock/operator.hpp>

namespace opdock {

/// Frees its name. It keeps its index.
void forget_operator(const Operator& op);

}  // namespace opdock
