#include "runner/diagnose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runner/command.hpp"

namespace opdock::conformance {
namespace {

constexpr int kTriesAlone = 4;
constexpr int kMostAttempts = 600;
/// Smaller tensors get other values, which may not show the fault.
constexpr uint64_t kOtherSeeds = 7;
/// Enough to hear which call hangs.
constexpr double kGlimpseSeconds = 1;
constexpr size_t kMostCasesInCommand = 8;

using Cases = std::span<const std::string_view>;

class Diagnosis {
 public:
  Diagnosis(Failure& failure, const Mishap& mishap, const Options& options, Executor& executor)
      : failure_(failure),
        mishap_(mishap),
        options_(options),
        executor_(executor),
        best_(only_case(options, failure.case_id)) {}

  /// Each step of shrinking a hang would take the whole timeout.
  void describe_hang() {
    if (!failure_.call.empty()) return;
    Options glimpse = best_;
    glimpse.timeout = std::min(glimpse.timeout, kGlimpseSeconds);
    Drawing drawing = run_fresh(glimpse).drawing;
    failure_.call = std::move(drawing.call);
    failure_.arguments = std::move(drawing.arguments);
  }

  bool fails_alone() {
    for (int tries = 1; tries <= kTriesAlone && !has_hung_; ++tries) {
      Result result = run_fresh(best_);
      if (!result.failed()) continue;
      const bool alike = is_alike(result);
      adopt(best_, std::move(result));
      if (tries > 1) {
        failure_.note = fmt::format("alone it failed only at try {}, so look for a race", tries);
      } else if (alike) {
        shrink();
      }
      return true;
    }
    return false;
  }

  void search_history(bool may_replay) {
    Cases earlier = Cases(*mishap_.history).first(mishap_.earlier);
    failure_.note = fmt::format("it passes alone, and failed after {} other cases in its process",
                                earlier.size());
    if (earlier.empty()) {
      failure_.note = "it passed when it ran again, so look for a race or uninitialised memory";
      return;
    }
    failure_.command = command_with(earlier);
    if (!may_replay) return;
    const auto own = std::ranges::find(earlier, group_of(failure_.case_id), group_of);
    if (const Cases part(own, earlier.end()); !part.empty() && fails_after(part)) {
      earlier = part;
    } else if (part.size() == earlier.size() || !fails_after(earlier)) {
      failure_.note += ", but not when they ran again; look for a race or uninitialised memory";
      return;
    }
    earlier = narrowed(earlier);
    failure_.command = command_with(earlier);
    failure_.note = fmt::format(
        "it passes alone, and fails after {}; look for a cache or other state that calls share",
        earlier.size() == 1 ? std::string(earlier[0])
                            : fmt::format("{} other cases", earlier.size()));
  }

 private:
  Result run(const Options& how) {
    Result last;
    executor_.run({{how.case_id}, how.seed, how.sizes, true, how.timeout}, [&](Result result) {
      last = std::move(result);
      return true;
    });
    has_hung_ = has_hung_ || last.ending == Ending::kHung;
    return last;
  }

  Result run_fresh(const Options& how) {
    executor_.restart();
    return run(how);
  }

  /// A wrong value must not shrink into a crash, which may be another fault.
  bool is_alike(const Result& result) const {
    return result.failed() && result.ending == mishap_.result.ending;
  }

  void adopt(const Options& how, Result result) {
    best_ = how;
    sizes_ = std::move(result.drawing.sizes);
    result.outcome.failure.case_id = how.case_id;
    result.outcome.failure.column = failure_.column;
    result.outcome.failure.command = command_for(how);
    failure_ = std::move(result.outcome.failure);
  }

  bool try_sizes(const CaseSizes& sizes, uint64_t seed) {
    Options how = best_;
    how.sizes = describe_sizes(sizes);
    how.seed = seed;
    if (has_hung_ || attempts_ == kMostAttempts || !tried_.emplace(how.sizes, seed).second) {
      return false;
    }
    ++attempts_;
    Result result = run(how);
    // The command will start a new process, where no earlier attempt has left its mark.
    if (is_alike(result)) result = run_fresh(how);
    // A case that ends before it is drawn has sizes that the kit cannot prepare.
    if (!is_alike(result) || result.drawing.sizes.empty()) return false;
    adopt(how, std::move(result));
    return true;
  }

  bool take_step() {
    const std::vector<CaseSizes> smaller = smaller_sizes(sizes_);
    const auto works_with = [&](uint64_t seed) {
      return std::ranges::any_of(smaller,
                                 [&](const auto& sizes) { return try_sizes(sizes, seed); });
    };
    if (works_with(best_.seed)) return true;
    for (uint64_t step = 0; step <= kOtherSeeds; ++step) {
      if (works_with(options_.seed + step)) return true;
    }
    return false;
  }

  void shrink() {
    const std::string command = failure_.command;
    const CaseSizes original = sizes_;
    while (take_step()) {
    }
    if (sizes_ == original) return;
    failure_.unshrunk_command = command;
    failure_.note = "shrunk from " + describe_sizes(original);
  }

  bool fails_after(Cases earlier) {
    if (has_hung_) return false;
    Request request{.ids = {earlier.begin(), earlier.end()},
                    .seed = options_.seed,
                    .timeout = options_.timeout};
    request.ids.push_back(failure_.case_id);
    size_t count = 0;
    bool fails = false;
    executor_.restart();
    executor_.run(request, [&](const Result& result) {
      has_hung_ = result.ending == Ending::kHung;
      fails = ++count == request.ids.size() && result.failed();
      return true;
    });
    return fails;
  }

  /// Halves the cases for as long as one half is enough.
  Cases narrowed(Cases earlier) {
    while (earlier.size() > 1) {
      const size_t half = earlier.size() / 2;
      if (fails_after(earlier.subspan(half))) {
        earlier = earlier.subspan(half);
      } else if (fails_after(earlier.first(half))) {
        earlier = earlier.first(half);
      } else {
        break;
      }
    }
    return earlier;
  }

  /// Names the cases if they are few, and else their operators.
  std::string command_with(Cases earlier) const {
    if (earlier.size() <= kMostCasesInCommand) {
      Options how = best_;
      how.after.assign(earlier.begin(), earlier.end());
      return command_for(how);
    }
    std::set<std::string_view> groups{group_of(failure_.case_id)};
    for (const std::string_view id : earlier) groups.insert(group_of(id));
    const auto is_operator = [](std::string_view name) { return name.find("::") != name.npos; };
    Options how = options_;
    if (groups.size() <= kMostCasesInCommand && std::ranges::all_of(groups, is_operator)) {
      how.ops.assign(groups.begin(), groups.end());
    }
    return command_for(how) + " --jobs 1";
  }

  Failure& failure_;
  const Mishap& mishap_;
  const Options& options_;
  Executor& executor_;
  Options best_;  ///< those of the smallest failure so far
  CaseSizes sizes_;
  std::set<std::pair<std::string, uint64_t>> tried_;
  int attempts_ = 0;
  bool has_hung_ = false;
};

}  // namespace

void diagnose(Failure& failure, const Mishap& mishap, const Options& options, Executor& executor,
              std::atomic<int>& replays) {
  Diagnosis diagnosis(failure, mishap, options, executor);
  if (mishap.result.ending == Ending::kHung) {
    diagnosis.describe_hang();
  } else if (!diagnosis.fails_alone()) {
    diagnosis.search_history(replays-- > 0);
  }
}

}  // namespace opdock::conformance
