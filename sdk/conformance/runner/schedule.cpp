#include "runner/schedule.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <future>

namespace opdock::conformance {

/// The part of a run that one executor does.
///
/// A fault may leave its process broken, as a bad address does to a GPU's context, and every later
/// case would take the blame. So failures in a row are run again from the second, in a new process.
class Schedule::Job {
 public:
  Job(Schedule& schedule, Executor& executor)
      : schedule_(schedule), options_(schedule.options_), executor_(executor) {}

  void run_group(size_t group) {
    group_ = group;
    waiting_.clear();
    for (size_t i = 0; i < records().size(); ++i) {
      if (!records()[i].skip) waiting_.push_back(i);
    }
    next_ = 0;
    suspect_row_ = 2;
    doubted_.reset();
    if (!options_.after.empty()) run_prelude();
    while (next_ < waiting_.size() && schedule_.may_go_on(group_)) {
      Request request{.ids = {},
                      .seed = options_.seed,
                      .sizes = options_.sizes,
                      .describe = !options_.case_id.empty(),
                      .timeout = options_.timeout};
      for (size_t i = next_; i < waiting_.size(); ++i) request.ids.push_back(id_at(i));
      executor_.run(request, [&](Result result) { return hear(std::move(result)); });
    }
    schedule_.advance(std::ssize(records()) - static_cast<int64_t>(next_), 0);
    if (row_.empty()) return;
    executor_.restart();
    forget_process();
  }

 private:
  std::vector<Record>& records() const { return schedule_.records_[group_]; }
  Record& record_at(size_t place) const { return records()[waiting_[place]]; }
  const std::string& id_at(size_t place) const {
    return schedule_.plan_.groups[group_].cases[waiting_[place]].id;
  }

  void run_prelude() {
    size_t count = 0;
    executor_.run({.ids = options_.after, .seed = options_.seed, .timeout = options_.timeout},
                  [&](const Result& result) {
                    if (result.ending != Ending::kAnswered) {
                      fail("no case can run after {}, where {}; leave it out",
                           options_.after[count], result.outcome.failure.cause);
                    }
                    ++count;
                    return true;
                  });
  }

  bool hear(Result result) {
    const size_t place = next_++;
    const Ending ending = result.ending;
    Record& record = record_at(place);
    record.verdict = result.outcome.verdict;
    if (result.outcome.passed()) row_.clear();
    if (result.failed()) {
      row_.push_back(place);
      // The doubt was idle. New processes are slow, so the next takes a longer row.
      if (place == doubted_) suspect_row_ *= 16;
      record.mishap = std::make_shared<Mishap>(std::move(result), history_, history_->size());
    }
    if (record.verdict != Verdict::kNoCase) history_->push_back(id_at(place));
    schedule_.advance(1, record.mishap && !record.expectation ? 1 : 0);

    if (ending != Ending::kAnswered) {
      schedule_.count_death(group_, ending);
    } else if (row_.size() >= suspect_row_ && !options_.worker.empty()) {
      doubt_row();
    } else {
      return true;
    }
    forget_process();
    return false;
  }

  void doubt_row() {
    doubted_ = row_[1];
    while (next_ > row_[1]) {
      Record& record = record_at(--next_);
      schedule_.advance(-1, record.mishap && !record.expectation ? -1 : 0);
      record = {record.expectation};
    }
  }

  void forget_process() {
    history_ = std::make_shared<History>();
    row_.clear();
  }

  Schedule& schedule_;
  const Options& options_;
  Executor& executor_;
  std::shared_ptr<History> history_ = std::make_shared<History>();

  size_t group_ = 0;
  std::vector<size_t> waiting_;  ///< the group's cases but those to skip; a place is one of these
  size_t next_ = 0;
  std::vector<size_t> row_;  ///< the places of this process's failures since its last pass
  size_t suspect_row_ = 0;   ///< the length at which the row is doubted
  std::optional<size_t> doubted_;
};

void in_parallel(size_t jobs, const std::function<void(size_t job)>& work) {
  std::vector<std::future<void>> others;
  for (size_t job = 1; job < jobs; ++job) {
    others.push_back(std::async(std::launch::async, work, job));
  }
  work(0);
  for (std::future<void>& other : others) other.get();
}

Schedule::Schedule(const Plan& plan, const Options& options, Records& records,
                   decltype(Observer::progress) progress)
    : plan_(plan),
      options_(options),
      records_(records),
      progress_(std::move(progress)),
      group_deaths_(plan.groups.size()) {
  for (const Group& group : plan.groups) total_ += std::ssize(group.cases);
}

void Schedule::work(Executor& executor) try {
  Job job(*this, executor);
  while (const std::optional<size_t> group = take_group()) job.run_group(*group);
} catch (...) {
  const std::scoped_lock lock(mutex_);
  has_thrown_ = true;
  throw;
}

std::optional<size_t> Schedule::take_group() {
  const std::scoped_lock lock(mutex_);
  if (next_group_ == plan_.groups.size()) return std::nullopt;
  return next_group_++;
}

bool Schedule::may_go_on(size_t group) const {
  const std::scoped_lock lock(mutex_);
  return !has_thrown_ && !deaths_.reach(kMostInRun) && !group_deaths_[group].reach(kMostInGroup);
}

void Schedule::count_death(size_t group, Ending ending) {
  const std::scoped_lock lock(mutex_);
  deaths_.count(ending);
  group_deaths_[group].count(ending);
}

void Schedule::advance(int64_t cases, int64_t failures) {
  if (!progress_) return;
  const std::scoped_lock lock(mutex_);
  progress_(done_ += cases, total_, failed_ += failures);
}

std::vector<std::string> Schedule::problems() const {
  const auto describe = [](std::string_view what, const Deaths& deaths, const Deaths& most) {
    const bool hangs = deaths.hangs >= most.hangs;
    return fmt::format("The rest of {} was skipped after {} {}.", what,
                       hangs ? deaths.hangs : deaths.crashes, hangs ? "hangs" : "crashes");
  };
  const auto was_given_up = [](const Record& record) { return !record.skip && !record.verdict; };
  std::vector<std::string> problems;
  bool others = false;
  for (size_t i = 0; i < records_.size(); ++i) {
    if (std::ranges::none_of(records_[i], was_given_up)) continue;
    if (group_deaths_[i].reach(kMostInGroup)) {
      problems.push_back(describe(plan_.groups[i].name, group_deaths_[i], kMostInGroup));
    } else {
      others = true;
    }
  }
  if (others) problems.push_back(describe("the run", deaths_, kMostInRun));
  return problems;
}

}  // namespace opdock::conformance
