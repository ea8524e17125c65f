// Checks a plugin against the reference, on cases made from the operator schemas.
#pragma once

#include <opdock/config.hpp>
#include <opdock/dtype.hpp>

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

struct Options {
  std::string plugin = {};            ///< a name or a path
  std::vector<std::string> ops = {};  ///< patterns; none for every operator
  uint64_t seed = 0;
  std::string case_id = {};  ///< empty for every case
  Shard shard = {};
  bool thorough = false;  ///< every case, in place of a sample of the costly ones
  int device = 0;         ///< among the plugin's
};

/// Counts of cases.
struct Tally {
  int64_t native = 0;       ///< right, from the plugin's own kernel
  int64_t decomposed = 0;   ///< right, from a decomposition that ran on the plugin alone
  int64_t unsupported = 0;  ///< another backend would serve some of the call
  int64_t failed = 0;

  int64_t passed() const { return native + decomposed; }
  Tally& operator+=(const Tally& other);
  bool operator==(const Tally& other) const = default;
};

struct Failure {
  std::string case_id = {};
  std::string cause = {};
  std::string call = {};                    ///< the operator or variant that was called
  std::vector<std::string> arguments = {};  ///< each as "name: value"
  std::string command = {};                 ///< repeats the case
};

struct OperatorReport {
  std::string name;
  std::map<DType, Tally> dtypes = {};  ///< the cases that check results
  std::vector<Failure> failures = {};
  bool has_kernel = true;
  Tally gradients = {};  ///< the cases that check gradients
  Tally checks = {};     ///< the cases of a suite

  Tally total() const;
};

struct Report {
  std::string plugin;
  uint64_t seed = 0;
  bool plugin_is_oracle = false;
  std::vector<OperatorReport> operators = {};
  std::vector<OperatorReport> suites = {};

  Tally total() const;
  /// The part of the total that checks gradients.
  Tally gradients() const;
  /// No case failed, and at least one passed.
  bool ok() const;
};

/// The config gives only the plugin paths and the plugin's options. Bad options throw. If a kernel
/// crashes or calls `exit`, the process names the case on stderr and exits with status 1.
Report run(const Config& config, const Options& options);

std::string to_text(const Report& report);
std::string to_json(const Report& report);

}  // namespace opdock::conformance
