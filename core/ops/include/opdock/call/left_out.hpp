#pragma once

#include <opdock/fail.hpp>
#include <opdock/operator.hpp>

namespace opdock::call {

/// The whole body of an operator that a selective build leaves out.
[[noreturn, gnu::cold, gnu::noinline]] inline void fail_left_out(const Operator& op) {
  fail(ErrorCode::kUnsupported,
       "{} is left out of this build of Opdock; add {} to the list that OPDOCK_OPERATORS names, "
       "and build again",
       op.name(), plain_operator(op).name());
}

}  // namespace opdock::call
