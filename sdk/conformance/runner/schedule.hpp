// Running every case of a plan once, on several workers.
#pragma once

#include <mutex>
#include <span>

#include "runner/executor.hpp"

namespace opdock::conformance {

/// The cases that one process has run, in order.
using History = std::vector<std::string_view>;

struct Mishap {
  Result result;
  std::shared_ptr<const History> history;
  size_t earlier;  ///< how many cases of the history came before this one
};

struct Record {
  std::optional<size_t> expectation = {};
  bool skip = false;
  std::optional<Verdict> verdict = {};  ///< none if it has not run
  std::shared_ptr<const Mishap> mishap = {};
};

/// One for each case of each group.
using Records = std::vector<std::vector<Record>>;

/// Calls `work` with each number below `jobs`: 0 on this thread, and the others on their own.
void in_parallel(size_t jobs, const std::function<void(size_t job)>& work);

class Schedule {
 public:
  /// `progress` must bear calls from several threads.
  Schedule(const Plan& plan, const Options& options, Records& records,
           decltype(Observer::progress) progress);

  /// Runs groups until none is left. Each thread brings its own executor.
  void work(Executor& executor);
  /// A sentence for each time that cases were given up.
  std::vector<std::string> problems() const;

 private:
  class Job;

  struct Deaths {
    int crashes = 0;
    int hangs = 0;

    void count(Ending ending) { ++(ending == Ending::kHung ? hangs : crashes); }
    bool reach(const Deaths& most) const { return crashes >= most.crashes || hangs >= most.hangs; }
  };

  // Without these, a plugin that always hangs would take weeks.
  static constexpr Deaths kMostInGroup{.crashes = 50, .hangs = 3};
  static constexpr Deaths kMostInRun{.crashes = 500, .hangs = 8};

  std::optional<size_t> take_group();
  bool may_go_on(size_t group) const;
  void count_death(size_t group, Ending ending);
  void advance(int64_t cases, int64_t failures);

  const Plan& plan_;
  const Options& options_;
  Records& records_;
  decltype(Observer::progress) progress_;
  int64_t total_ = 0;

  mutable std::mutex mutex_;  ///< for all that follows
  size_t next_group_ = 0;
  bool has_thrown_ = false;
  int64_t done_ = 0;
  int64_t failed_ = 0;
  Deaths deaths_;
  std::vector<Deaths> group_deaths_;
};

}  // namespace opdock::conformance
