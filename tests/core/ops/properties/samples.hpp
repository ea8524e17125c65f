// Calls of every operator, for properties that all must have. A new operator brings its own: the
// `cases` in its schema, and those that were recorded from PyTorch.
#pragma once

#include <gtest/gtest.h>
#include <opdock/router.hpp>

#include "cases/plan.hpp"
#include "recorded_case.hpp"

namespace opdock::test {

using conformance::Call;
using conformance::Case;
using conformance::Random;

/// Runs on the reference, once for each file in schemas/.
class EachFamily : public testing::TestWithParam<std::string> {
 protected:
  static std::vector<const Operator*> operators();

  /// One call for each case of the conformance kit that is `wanted`, small and made of one call.
  static void for_each_drawn(const std::function<bool(const Case&)>& wanted,
                             const std::function<void(const Case&, const Call&)>& visit);
  /// These include views, composites, variants and calls that are refused.
  static void for_each_recorded(const std::function<void(const Call&)>& visit);

 private:
  UseBackends use_{Config{.backends = {{.plugin = "reference"}}}};
};

/// The sizes, dtypes, strides and aliasing of what `run` gives for the call, or its refusal.
std::string describe_outcome(const Call& call,
                             const std::function<std::vector<Tensor>(const Call&)>& run);

std::string describe_refusal(ErrorCode code);

/// Whether the operator's whole name matches a regular expression.
bool matches(const Operator& op, const char* pattern);

/// How many times the operator must be differentiable.
int required_order(const Operator& op);

/// The positions of the floating tensors whose gradients the call must give.
std::vector<size_t> differentiable_positions(const Call& call);

}  // namespace opdock::test

#define INSTANTIATE_FOR_EACH_FAMILY(suite)                                  \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(recorded_families()), \
                           [](const auto& test) { return test.param; })
