// The letters of a case, as the shrinker and `--sizes` see them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace opdock::conformance {

struct LetterValue {
  char name = 0;
  bool is_run = false;
  int64_t least = 1;                  ///< that a number may shrink to
  std::vector<int64_t> numbers = {};  ///< one, unless it is a run

  bool operator==(const LetterValue& other) const = default;
};

using CaseSizes = std::vector<LetterValue>;

/// "m=1,B=2x3", and "B=" for a run of none.
std::string describe_sizes(const CaseSizes& sizes);

/// The reverse, with no regard to any case. Sets only the names and the numbers.
CaseSizes parse_sizes(std::string_view text);

/// All that are one step smaller, with the boldest steps for each letter first.
std::vector<CaseSizes> smaller_sizes(const CaseSizes& sizes);

}  // namespace opdock::conformance
