#include "runner/session.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "run/trial.hpp"
#include "suites/suites.hpp"

namespace opdock::conformance {
namespace {

/// Over fewer elements, the gradient of a norm may be nothing but rounding errors.
constexpr int64_t kLeastForGradients = 4;
constexpr int64_t kMostSize = int64_t{1} << 31U;

CaseSizes sizes_of(const Case& of, const Letters& letters) {
  CaseSizes sizes;
  for (size_t i = 0; i < letters.size(); ++i) {
    const Letter& letter = of.written.letters[i];
    const int64_t least_size = of.probe.gradient ? kLeastForGradients : 1;
    sizes.push_back({letter.name, letter.is_run(), letter.range ? letter.range->least : least_size,
                     std::vector<int64_t>(letters[i].begin(), letters[i].end())});
  }
  return sizes;
}

Letters letters_of(const Case& of, const std::string& text) {
  const CaseSizes sizes = parse_sizes(text);
  Letters letters;
  std::string names;
  for (const Letter& letter : of.written.letters) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", letter.name);
    const auto given = std::ranges::find(sizes, letter.name, &LetterValue::name);
    if (given == sizes.end()) continue;
    const Range range = letter.range.value_or(Range{0, kMostSize});
    const auto fits = [&](int64_t number) { return number >= range.least && number <= range.most; };
    if (!std::ranges::all_of(given->numbers, fits) ||
        (!letter.is_run() && given->numbers.size() != 1)) {
      fail("the sizes are \"{}\"; {} takes {} from {} to {}", text, letter.name,
           letter.is_run() ? "numbers" : "one number", range.least, range.most);
    }
    Dims& numbers = letters.emplace_back();
    for (const int64_t number : given->numbers) numbers.push_back(number);
  }
  if (letters.size() != sizes.size() || letters.size() != of.written.letters.size()) {
    fail("the sizes are \"{}\"; give each letter of {} once: {}", text, of.id,
         names.empty() ? "it has none" : names);
  }
  return letters;
}

/// Preparing a case calls a device plugin too, so an error there must not end the run.
Outcome guarded(const std::function<Outcome()>& work) try {
  return work();
} catch (const std::exception& error) {
  return {Verdict::kFailed, {.cause = error.what()}};
}

}  // namespace

Result Session::attempt(const Case& of, const Request& request) const {
  Result result;
  Attempt how{.seed = request.seed};
  if (!request.sizes.empty()) how.letters = letters_of(of, request.sizes);
  if (request.describe) {
    how.on_draw = [&](const Letters& letters, const Call& call) {
      result.drawing = {sizes_of(of, letters), std::string(call.op->name()),
                        call.describe_arguments()};
      if (on_draw_) on_draw_(result.drawing);
    };
  }
  result.outcome = guarded([&] { return run_case(target_, of, how); });
  return result;
}

void Session::run(const Request& request, const Listener& listener) {
  auto next = request.ids.begin();
  const auto is_next = [&](const std::string& id) {
    return next != request.ids.end() && *next == id;
  };
  const auto give = [&](Result result) {
    next = listener(std::move(result)) ? next + 1 : request.ids.end();
  };
  // A case exists only while it is visited. One pass takes all the ids that come in its order.
  while (next != request.ids.end()) {
    const auto first = next;
    const auto all = subjects();
    const auto subject = std::ranges::find(all, group_of(*first), &Subject::name);
    if (subject != all.end()) {
      for_each_case(*subject, [&](const Case& of) {
        if (is_next(of.id)) give(attempt(of, request));
      });
    } else {
      for (const SuiteCase& of : suite_cases()) {
        if (!is_next(of.id)) continue;
        if (!request.sizes.empty()) fail("{} has no sizes; leave out --sizes", of.id);
        give({guarded([&] { return of.run(target_, request.seed); })});
      }
    }
    if (next == first) fail_for_unknown_case(*first);
  }
}

}  // namespace opdock::conformance
