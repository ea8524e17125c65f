#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

namespace opdock {
namespace {

constexpr size_t kMostChoicesShown = 12;

/// Swapping two neighbours counts as one edit, like adding, dropping or changing a letter.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& least = cost[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      least = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                        cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        least = std::min(least, cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

void Error::blame(std::string_view op) {
  if (settled_) return;
  text_.erase(0, std::exchange(prefix_, 0));
  if (text_.starts_with(fmt::format("{} ", op))) return;
  text_.insert(0, fmt::format("{}: ", op));
  prefix_ = op.size() + 2;
}

void Error::blame_for_good(std::string_view op) {
  blame(op);
  settled_ = true;
}

void throw_error(ErrorCode code, fmt::string_view format, fmt::format_args args) {
  throw Error(code, fmt::vformat(format, args));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string suggest(std::string_view name, std::span<const std::string> choices) {
  const std::string wanted = lower_case(name);
  const std::string* nearest = nullptr;
  size_t least = std::clamp<size_t>(name.size() / 3, 2, 3) + 1;
  for (const std::string& choice : choices) {
    if (wanted.size() >= choice.size() + least) continue;
    const size_t distance = edit_distance(wanted, lower_case(choice));
    if (distance < least && distance < choice.size()) {
      least = distance;
      nearest = &choice;
    }
  }
  if (nearest != nullptr) return fmt::format("did you mean \"{}\"?", *nearest);
  if (choices.empty()) return "there are none";
  if (choices.size() > kMostChoicesShown) return "nothing has a name like it";
  return fmt::format("the choices are {}", fmt::join(choices, ", "));
}

}  // namespace opdock
