// What several kinds of report say alike.
#pragma once

#include <opdock/conformance.hpp>

namespace opdock::conformance {

/// "5 native, 0 decomposed, 2 unsupported, 1 failed", and the rarer counts unless they are 0.
std::string describe_counts(const Tally& tally);

/// "acme on acme:1, seed 3, shard 1/4"
std::string describe_run(const Report& report);

/// Whole lines, with all but the case's id.
std::string describe_failure(const Failure& failure);

/// "3 failed, 1 passed", or that it matched no case.
std::string describe_matches(const Expectation& entry);

/// What a reader should know about a run of the reference.
inline constexpr const char* kOracleCaveat =
    "The reference was compared with itself on contiguous copies, in float64 where it rounds.\n"
    "That checks its layouts, dtypes and writes, and not its formulas.";

/// The operators, then the suites.
std::vector<const OperatorReport*> parts_of(const Report& report);

}  // namespace opdock::conformance
