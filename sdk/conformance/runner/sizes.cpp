#include "runner/sizes.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <ranges>
#include <set>

namespace opdock::conformance {
namespace {

/// Faults start at the width of a vector or a tile, so those come on top of a bisection.
std::set<int64_t> numbers_below(int64_t number, int64_t least) {
  std::set<int64_t> numbers{least, least + 1, least + 2};
  for (int64_t power = 1; power < number; power *= 2) {
    numbers.insert({power, power + 1, number - power});
  }
  std::erase_if(numbers, [&](int64_t other) { return other < least || other >= number; });
  return numbers;
}

}  // namespace

std::string describe_sizes(const CaseSizes& sizes) {
  std::vector<std::string> parts;
  for (const LetterValue& letter : sizes) {
    parts.push_back(fmt::format("{}={}", letter.name, fmt::join(letter.numbers, "x")));
  }
  return fmt::to_string(fmt::join(parts, ","));
}

CaseSizes parse_sizes(std::string_view text) {
  const auto require = [&](bool holds) {
    if (!holds) fail("the sizes are \"{}\"; write them as in m=1,B=2x3", text);
  };
  CaseSizes sizes;
  for (const auto piece : std::views::split(text, ',')) {
    const std::string_view part(piece.begin(), piece.end());
    require(part.size() >= 2 && part[1] == '=');
    LetterValue& letter = sizes.emplace_back(LetterValue{part[0]});
    for (const auto digits : std::views::split(part.substr(2), 'x')) {
      const char* end = digits.data() + digits.size();
      const auto [stop, error] = std::from_chars(digits.data(), end, letter.numbers.emplace_back());
      require(error == std::errc{} && stop == end);
    }
  }
  return sizes;
}

std::vector<CaseSizes> smaller_sizes(const CaseSizes& sizes) {
  std::vector<CaseSizes> smaller;
  const auto copy = [&](size_t letter) -> std::vector<int64_t>& {
    return smaller.emplace_back(sizes)[letter].numbers;
  };
  for (size_t i = 0; i < sizes.size(); ++i) {
    const LetterValue& letter = sizes[i];
    for (int64_t d = 0; letter.is_run && d < std::ssize(letter.numbers); ++d) {
      std::vector<int64_t>& numbers = copy(i);
      numbers.erase(numbers.begin() + d);
    }
    for (size_t d = 0; d < letter.numbers.size(); ++d) {
      for (const int64_t number : numbers_below(letter.numbers[d], letter.least)) {
        copy(i)[d] = number;
      }
    }
  }
  return smaller;
}

}  // namespace opdock::conformance
