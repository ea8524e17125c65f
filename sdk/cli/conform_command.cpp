#include "conform_command.hpp"

#include <opdock/fail.hpp>
#include <opdock/whole_file.hpp>

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "progress_bar.hpp"
#include "terminal.hpp"

namespace opdock::cli {
namespace {

namespace fs = std::filesystem;

/// Each worker opens the device, and has threads of its own.
constexpr int kMostDefaultJobs = 8;

int default_jobs() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return kMostDefaultJobs;
  return std::min(CPU_COUNT(&cores), kMostDefaultJobs);
}

/// A slip in a path should not cost a whole run, or the file that it names.
void check_paths(const ConformOptions& options) {
  std::error_code ignored;
  const auto resolve = [&](const fs::path& file) {
    return fs::weakly_canonical(fs::absolute(file), ignored);
  };
  std::vector<std::string> others{options.run.plugin, options.run.config_file,
                                  options.run.expected_failures};
  for (const std::string& file : {options.junit, options.html}) {
    if (file.empty() || fs::is_other(file, ignored)) continue;
    if (fs::is_directory(file, ignored)) fail("{} is a folder; name a file", file);
    if (!fs::is_directory(fs::absolute(file).parent_path(), ignored)) {
      fail("{}: cannot write it: its folder does not exist", file);
    }
    for (const std::string& other : others) {
      if (other.empty() || resolve(other) != resolve(file)) continue;
      fail("{} is named twice, and a report would replace it; choose another path", file);
    }
    // Only a worker learns which config, manifest and library a run reads. None starts like this.
    const int first = std::ifstream(file).peek();
    if (first != EOF && first != '<') {
      fail("{} is not a report, and one would replace it; remove it or choose another path", file);
    }
    others.push_back(file);
  }
}

void write_report(const std::string& file, const std::string& text) try {
  write_whole_file(file, {{text}});
} catch (const Error& error) {
  fail(error.code(), "{}: {}", file, error.what());
}

conformance::Report run_and_show_progress(const Config& config,
                                          const conformance::Options& options) {
  ProgressBar bar;
  return conformance::run(config, options,
                          {.progress = [&](int64_t done, int64_t total,
                                           int64_t failed) { bar.show(done, total, failed); },
                           .output = [&](std::string_view text) { bar.print(text); }});
}

}  // namespace

int run_conform(const Config& config, const ConformOptions& options) {
  check_paths(options);
  conformance::Options run = options.run;
  run.shard = conformance::Shard::parse(options.shard);
  run.shrink = !options.no_shrink;
  if (options.jobs != 0) {
    run.worker = {fs::read_symlink("/proc/self/exe"), std::string(kWorkerFlag)};
    run.jobs = options.jobs.value_or(default_jobs());
    // If our parent ignored it, the workers' exit statuses would be lost.
    std::signal(SIGCHLD, SIG_DFL);
  }
  const conformance::Report report = run_and_show_progress(config, run);
  // The files come first, since a closed pipe on stdout ends the process.
  const auto print = [&] {
    fmt::print("{}", options.json ? to_json(report) : printable_lines(to_text(report)));
  };
  try {
    if (!options.junit.empty()) write_report(options.junit, to_junit(report));
    if (!options.html.empty()) write_report(options.html, to_html(report));
  } catch (const Error&) {
    print();
    throw;
  }
  print();
  return report.ok() ? kDone : kCheckFailed;
}

}  // namespace opdock::cli
