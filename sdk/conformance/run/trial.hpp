#pragma once

#include "run/check.hpp"

namespace opdock::conformance {

/// A value for each letter of a written case, as in Recipe.
using Letters = std::vector<Dims>;

struct Attempt {
  uint64_t seed = 0;
  /// In place of the drawn ones, to shrink a failure. If they do not suit, the verdict is kNoCase.
  std::optional<Letters> letters = {};
  /// Hears of the case's first call before the plugin does, so that a crash can be described and
  /// shrunk. If the case is drawn again, the last one counts.
  std::function<void(const Letters&, const Call&)> on_draw = {};
};

/// Draws and checks the calls of one case. They depend on its id and the attempt alone.
Outcome run_case(const Target& target, const Case& of, const Attempt& attempt);

}  // namespace opdock::conformance
