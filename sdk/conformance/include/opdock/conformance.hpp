// Checks a plugin against the reference, on cases made from the operator schemas.
#pragma once

#include <opdock/config.hpp>
#include <opdock/device.hpp>
#include <opdock/dtype.hpp>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace opdock::conformance {

/// One of `count` parts of a run, numbered from 1. Together they hold each case once.
struct Shard {
  uint64_t number = 1;
  uint64_t count = 1;

  /// From "I/N". Empty text is the whole run.
  static Shard parse(std::string_view text);
};

inline constexpr double kDefaultTimeout = 30;

struct Options {
  std::string plugin = {};            ///< a name or a path
  std::vector<std::string> ops = {};  ///< patterns; none for every operator and the suites
  uint64_t seed = 0;
  std::string case_id = {};  ///< empty for every case
  Shard shard = {};
  bool thorough = false;  ///< every case, in place of a sample of the costly ones
  int device = 0;         ///< among the plugin's

  std::string sizes = {};               ///< for `case_id`, in place of drawn ones: "m=1,B=2x3"
  std::vector<std::string> after = {};  ///< cases that run before `case_id`, and are not judged
  std::string expected_failures = {};   ///< a YAML file
  std::string config_file = {};         ///< only for the commands that repeat failures
  bool shrink = false;

  /// The path and the arguments of a program that calls `serve_as_worker`. With none, the cases run
  /// in this process, where nothing survives a crash or ends a hang.
  std::vector<std::string> worker = {};
  int jobs = 1;                      ///< the most workers at a time
  double timeout = kDefaultTimeout;  ///< seconds for a case
};

/// Counts of cases.
struct Tally {
  int64_t native = 0;       ///< right, from the plugin's own kernel
  int64_t decomposed = 0;   ///< right, from a decomposition that ran on the plugin alone
  int64_t unsupported = 0;  ///< another backend would serve some of the call
  int64_t failed = 0;       ///< unexpected passes too
  int64_t expected = 0;     ///< failed, as the file of expected failures says
  int64_t skipped = 0;      ///< not run, by that file or after too many crashes

  int64_t passed() const { return native + decomposed; }
  int64_t tested() const { return passed() + failed + expected; }
  int64_t all() const { return tested() + unsupported + skipped; }
  Tally& operator+=(const Tally& other);
  bool operator==(const Tally& other) const = default;
};

struct Failure {
  std::string case_id = {};
  std::string cause = {};
  std::string call = {};                    ///< the operator or variant that was called, if known
  std::vector<std::string> arguments = {};  ///< each as "name: value"
  std::string command = {};                 ///< repeats what the fields above describe
  std::string unshrunk_command = {};        ///< empty unless the case was shrunk
  std::string note = {};                    ///< what running it again has shown
  std::string output = {};                  ///< the last that a process printed before it died
  std::string column = {};  ///< where it counts: the name of a dtype, or one of these two
};

inline constexpr std::string_view kGradientsColumn = "gradients";
inline constexpr std::string_view kChecksColumn = "checks";

/// Of an operator or a suite.
struct OperatorReport {
  std::string name;
  std::map<DType, Tally> dtypes = {};  ///< the cases that check results
  std::vector<Failure> failures = {};
  bool has_kernel = true;
  Tally gradients = {};  ///< the cases that check gradients
  Tally checks = {};     ///< the cases of a suite

  Tally total() const;
};

/// An entry of the file of expected failures, and what came of its cases.
struct Expectation {
  enum class Kind : uint8_t { kAll, kSome, kFlaky, kSkip };

  std::string pattern;
  Kind kind;
  std::string reason;
  std::string origin;  ///< "known.yaml:3:5"
  int64_t failed = 0;
  int64_t passed = 0;
  int64_t skipped = 0;
};

struct DeviceReport {
  std::string name = "cpu";  ///< or "sim:1"
  std::string model = {};
  std::vector<std::string> limits = {};  ///< each a phrase
};

DeviceReport describe_device(Device device);

struct Report {
  std::string plugin;
  uint64_t seed = 0;
  bool plugin_is_oracle = false;
  std::vector<OperatorReport> operators = {};
  std::vector<OperatorReport> suites = {};
  DeviceReport device = {};
  Shard shard = {};
  bool thorough = false;
  std::vector<Expectation> expectations = {};
  /// The chosen operators that cannot be tested, each with the reason.
  std::map<std::string, std::string> untestable = {};
  /// Why the run fails, besides its failed cases. Each is a sentence.
  std::vector<std::string> problems = {};

  Tally total() const;
  /// The part of the total that checks gradients.
  Tally gradients() const;
  bool ok() const;
};

/// Both are optional. They are called on any thread, but one at a time.
struct Observer {
  std::function<void(int64_t done, int64_t total, int64_t failed)> progress = {};
  /// What the workers write to stdout and stderr.
  std::function<void(std::string_view text)> output = {};
};

/// The config gives only the plugin paths and the plugin's options. Bad options throw.
Report run(const Config& config, const Options& options, const Observer& observer = {});

/// The whole of a worker's `main`. Returns its exit status.
int serve_as_worker();

/// Quoted for a POSIX shell, if it needs that.
std::string shell_word(std::string_view word);

std::string to_text(const Report& report);
std::string to_json(const Report& report);
std::string to_junit(const Report& report);
/// One page that needs no other file.
std::string to_html(const Report& report);

}  // namespace opdock::conformance
