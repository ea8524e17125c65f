#include "cases/sizes.hpp"

namespace opdock::conformance {
namespace {

std::optional<size_t> choose_focus(std::span<const Letter> letters, const Sizes& sizes,
                                   Random& random) {
  if (sizes.lengths.empty() || sizes.focus) return sizes.focus;
  std::vector<size_t> free;
  for (size_t i = 0; i < letters.size(); ++i) {
    if (!letters[i].range) free.push_back(i);
  }
  if (free.empty()) return std::nullopt;
  return random.pick(free);
}

Range rank_of_run(const Sizes& sizes, bool is_focus, bool is_only_letter) {
  if (is_focus && sizes.focus_rank) return *sizes.focus_rank;
  const int64_t least = is_focus ? 1 : 0;
  if (sizes.least_ranges) return {least, least};
  return is_only_letter ? Range{1, 4} : Range{least, sizes.longest_run};
}

/// Removes from `others` the sizes that it sets.
void fill_tiles(std::vector<int64_t*>& others, int64_t tile, Random& random) {
  constexpr int64_t kTiled = 3;
  const int64_t first = std::ssize(others) > kTiled ? 1 : 0;
  for (int64_t i = 0; i < kTiled && !others.empty(); ++i) {
    const auto chosen = others.begin() + random.in({first, std::ssize(others) - 1});
    **chosen = tile;
    others.erase(chosen);
  }
}

}  // namespace

std::vector<Dims> draw_letters(std::span<const Letter> letters, const Sizes& sizes,
                               Random& random) {
  const std::optional<size_t> focus = choose_focus(letters, sizes, random);
  std::vector<Dims> values(letters.size());
  std::vector<int64_t*> others;
  int64_t product = 1;
  for (size_t i = 0; i < letters.size(); ++i) {
    if (const std::optional<Range>& range = letters[i].range) {
      values[i] = {sizes.least_ranges ? range->least : random.in(*range)};
      continue;
    }
    const int64_t rank =
        letters[i].is_run() ? random.in(rank_of_run(sizes, i == focus, letters.size() == 1)) : 1;
    values[i].resize(static_cast<size_t>(rank), sizes.others.least);
    // The last dimension is where vectors run, so it gets the focus most often.
    const int64_t place = random.one_in(2) ? rank - 1 : random.below(rank);
    for (int64_t d = 0; d < rank; ++d) {
      int64_t& size = values[i][static_cast<size_t>(d)];
      if (i == focus && d == place) {
        size = random.pick(sizes.lengths);
      } else {
        others.push_back(&size);
        product *= size;
      }
    }
  }
  if (sizes.tile != 0) fill_tiles(others, sizes.tile, random);
  random.shuffle(others);
  for (int64_t* size : others) {
    const int64_t drawn = random.in(sizes.others);
    if (product / *size * drawn > sizes.budget) continue;
    product = product / *size * drawn;
    *size = drawn;
  }
  return values;
}

std::vector<Dims> nudged(std::span<const Letter> letters, std::vector<Dims> values, size_t letter) {
  if (values[letter].empty()) return values;
  int64_t& value = values[letter].back();
  const std::optional<Range>& range = letters[letter].range;
  value = !range || value < range->most ? value + 1 : std::max(value - 1, range->least);
  return values;
}

}  // namespace opdock::conformance
