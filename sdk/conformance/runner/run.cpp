// A run from start to end: plan, run the cases, count them, and look closer at some failures.
#include <opdock/conformance.hpp>
#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "runner/command.hpp"
#include "runner/diagnose.hpp"
#include "runner/expectations.hpp"
#include "runner/session.hpp"

namespace opdock::conformance {
namespace {

constexpr size_t kMostDiagnoses = 24;
constexpr size_t kMostDiagnosesInGroup = 3;
constexpr int kMostReplays = 3;
/// The suite of the failures that no case is to blame for.
constexpr const char* kProcessSuite = "process";

void check_options(const Options& options) {
  if (options.case_id.empty() && !(options.sizes.empty() && options.after.empty())) {
    fail("--sizes and --after are for one case; name it with --case");
  }
  if (!options.case_id.empty() && options.shard.count > 1) {
    fail("one case cannot be split; leave out --shard or --case");
  }
  if (options.jobs < 1 || !(options.timeout > 0)) {
    fail("the jobs and the timeout must be more than 0");
  }
}

class Run {
 public:
  Run(const Config& config, const Options& options, const Observer& observer)
      : config_(config),
        options_(options),
        observer_(observer),
        report_{.plugin = options.plugin,
                .seed = options.seed,
                .shard = options.shard,
                .thorough = options.thorough} {}

  Report run() && {
    if (!options_.expected_failures.empty()) {
      report_.expectations = read_expectations(options_.expected_failures);
    }
    if (load()) {
      run_cases();
      for (size_t i = 0; i < plan_.groups.size(); ++i) count_group(i);
      judge_run();
      if (options_.shrink && options_.sizes.empty() && options_.after.empty()) diagnose_some();
    }
    if (process_failure_) {
      report_.suites.push_back(
          {.name = kProcessSuite, .failures = {*process_failure_}, .checks = {.failed = 1}});
    }
    return std::move(report_);
  }

 private:
  bool has_workers() const { return !options_.worker.empty(); }
  size_t jobs_for(size_t tasks) const {
    return has_workers() ? std::min(tasks, static_cast<size_t>(options_.jobs)) : 1;
  }

  std::unique_ptr<Executor> new_executor(const Options& options, bool quiet) {
    if (!has_workers()) return std::make_unique<Session>(config_, options);
    return make_worker(config_, options, [this, quiet](std::string_view text) {
      const std::scoped_lock lock(mutex_);
      if (!quiet && observer_.output) observer_.output(text);
    });
  }

  void blame_process(const char* step, const Death& death) {
    const std::scoped_lock lock(mutex_);
    process_failure_ = {.case_id = fmt::format("{}/{}", kProcessSuite, step),
                        .cause = death.cause,
                        .command = command_for(options_),
                        .output = death.output,
                        .column = std::string(kChecksColumn)};
  }

  bool load() try {
    first_ = new_executor(options_, false);
    plan_ = first_->plan();
    report_.plugin = plan_.plugin;
    report_.plugin_is_oracle = plan_.plugin_is_oracle;
    report_.device = plan_.device;
    report_.untestable = plan_.untestable;
    if (options_.config_file.empty()) options_.config_file = plan_.config_file;
    return true;
  } catch (const Death& death) {
    blame_process("load", death);
    return false;
  }

  void run_cases() {
    for (const Group& group : plan_.groups) {
      std::vector<Record>& records = records_.emplace_back();
      for (const PlannedCase& of : group.cases) {
        const std::optional<size_t> entry = find_expectation(report_.expectations, of.id);
        records.push_back(
            {entry, entry && report_.expectations[*entry].kind == Expectation::Kind::kSkip});
      }
    }
    Schedule schedule(plan_, options_, records_, [&](int64_t done, int64_t total, int64_t failed) {
      const std::scoped_lock lock(mutex_);
      if (observer_.progress) observer_.progress(done, total, failed);
    });
    in_parallel(jobs_for(plan_.groups.size()), [&](size_t job) {
      const std::unique_ptr<Executor> executor =
          job == 0 ? std::move(first_) : new_executor(options_, false);
      schedule.work(*executor);
      try {
        executor->finish();
      } catch (const Death& death) {
        blame_process("exit", death);
      }
    });
    report_.problems = schedule.problems();
  }

  /// Counts the case, or else returns its failure.
  std::optional<Failure> count_case(Tally& tally, const std::string& id, const Record& record) {
    Expectation* entry = record.expectation ? &report_.expectations[*record.expectation] : nullptr;
    if (!record.verdict) {
      ++tally.skipped;
      if (entry != nullptr) ++entry->skipped;
    } else if (record.verdict == Verdict::kUnsupported) {
      ++tally.unsupported;
    } else if (record.mishap && entry != nullptr) {
      ++tally.expected;
      ++entry->failed;
    } else if (record.mishap) {
      mishaps_[id] = record.mishap.get();
      return record.mishap->result.outcome.failure;
    } else if (entry != nullptr && entry->kind == Expectation::Kind::kAll) {
      ++entry->passed;
      return Failure{.cause = fmt::format("an unexpected pass: {} expects \"{}\" to fail ({})",
                                          entry->origin, entry->pattern, entry->reason),
                     .note = "remove or narrow the entry, or give it `expect: some`"};
    } else {
      ++(record.verdict == Verdict::kNative ? tally.native : tally.decomposed);
      if (entry != nullptr) ++entry->passed;
    }
    return std::nullopt;
  }

  void count_group(size_t index) {
    const Group& group = plan_.groups[index];
    OperatorReport part{.name = group.name, .has_kernel = group.has_kernel};
    for (size_t i = 0; i < group.cases.size(); ++i) {
      const PlannedCase& of = group.cases[i];
      const Record& record = records_[index][i];
      if (record.verdict == Verdict::kNoCase) continue;
      Tally& tally =
          group.is_suite ? part.checks : (of.gradient ? part.gradients : part.dtypes[of.dtype]);
      const std::string_view column =
          group.is_suite ? kChecksColumn : (of.gradient ? kGradientsColumn : name(of.dtype));
      std::optional<Failure> failure = count_case(tally, of.id, record);
      if (!failure) continue;
      ++tally.failed;
      failure->case_id = of.id;
      failure->command = command_for(only_case(options_, of.id));
      failure->column = column;
      part.failures.push_back(std::move(*failure));
    }
    if (part.total().all() == 0) return;
    (group.is_suite ? report_.suites : report_.operators).push_back(std::move(part));
  }

  void judge_run() {
    for (const Expectation& entry : report_.expectations) {
      if (entry.kind == Expectation::Kind::kSome && entry.passed > 0 &&
          entry.failed + entry.skipped == 0 && has_all_cases_of(entry, options_)) {
        report_.problems.push_back(
            fmt::format("{} expects some of \"{}\" to fail, and none did; remove the entry.",
                        entry.origin, entry.pattern));
      }
    }
    // A plugin with no kernels passes the suites.
    const auto is_tested = [](const OperatorReport& op) { return op.total().tested() > 0; };
    if (!options_.case_id.empty() && report_.total().all() == 0) {
      report_.problems.push_back(
          fmt::format("The case does not apply to this plugin{}, so nothing was tested.",
                      options_.sizes.empty() ? " and seed" : ", seed and sizes"));
    } else if (options_.case_id.empty() ? std::ranges::none_of(report_.operators, is_tested)
                                        : report_.total().tested() == 0) {
      report_.problems.emplace_back("No kernel of the plugin was tested, so the run fails.");
    }
  }

  /// Each group's first failure comes before any second.
  std::vector<Failure*> choose_diagnoses() {
    std::vector<Failure*> chosen;
    for (size_t rank = 0; rank < kMostDiagnosesInGroup; ++rank) {
      for (auto* parts : {&report_.operators, &report_.suites}) {
        for (OperatorReport& part : *parts) {
          if (rank < part.failures.size() && mishaps_.contains(part.failures[rank].case_id) &&
              chosen.size() < kMostDiagnoses) {
            chosen.push_back(&part.failures[rank]);
          }
        }
      }
    }
    return chosen;
  }

  void diagnose_some() {
    const std::vector<Failure*> chosen = choose_diagnoses();
    if (chosen.empty()) return;
    // As with `--case`, no seed may leave a case out.
    Options unsampled = options_;
    unsampled.thorough = true;
    std::atomic<size_t> next = 0;
    std::atomic<int> replays = kMostReplays;
    in_parallel(jobs_for(chosen.size()), [&](size_t /*job*/) {
      const std::unique_ptr<Executor> executor = new_executor(unsampled, true);
      for (size_t i = next++; i < chosen.size(); i = next++) {
        diagnose(*chosen[i], *mishaps_.at(chosen[i]->case_id), options_, *executor, replays);
      }
    });
  }

  const Config& config_;
  Options options_;
  const Observer& observer_;
  Report report_;
  std::mutex mutex_;  ///< for the observer and the process failure
  std::optional<Failure> process_failure_;
  std::unique_ptr<Executor> first_;
  Plan plan_;
  Records records_;
  std::map<std::string, const Mishap*> mishaps_;  ///< the unexpected ones, by id
};

}  // namespace

Report run(const Config& config, const Options& options, const Observer& observer) {
  check_options(options);
  return Run(config, options, observer).run();
}

}  // namespace opdock::conformance
