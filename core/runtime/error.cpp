#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace opdock {
namespace {

constexpr size_t kMostChoicesShown = 12;

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

void Error::blame(std::string_view op) {
  text_.erase(0, std::exchange(prefix_, 0));
  if (text_.starts_with(fmt::format("{} ", op))) return;
  text_.insert(0, fmt::format("{}: ", op));
  prefix_ = op.size() + 2;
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
