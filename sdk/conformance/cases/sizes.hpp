// Drawing a case's letters.
#pragma once

#include "table.hpp"

namespace opdock::conformance {

/// One free letter, the focus, holds one of `lengths`. The other free sizes come from `others`.
struct Sizes {
  std::vector<int64_t> lengths = {};  ///< none for no focus
  std::optional<size_t> focus = {};   ///< drawn if absent
  Range others = {1, 6};
  int64_t budget = 240;  ///< the most that the others multiply to, unless all are the least
  std::optional<Range> focus_rank = {};
  bool least_ranges = false;  ///< letters with a range take their least, and runs are shortest
  int64_t longest_run = 2;    ///< beside other letters
  /// If not 0, three of the others are this at once. Of four or more, the first is a batch, and is
  /// not.
  int64_t tile = 0;
};

/// A value for each letter, as in Recipe.
std::vector<Dims> draw_letters(std::span<const Letter> letters, const Sizes& sizes, Random& random);

/// The same with one letter a step away, unless it has nowhere to go.
std::vector<Dims> nudged(std::span<const Letter> letters, std::vector<Dims> values, size_t letter);

}  // namespace opdock::conformance
