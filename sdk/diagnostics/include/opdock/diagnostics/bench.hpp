// Times two plugins on the same calls, made from the schemas' cases.
#pragma once

#include <opdock/config.hpp>
#include <opdock/operator.hpp>

#include <optional>

namespace opdock::diagnostics {

struct BenchOptions {
  std::string plugin = {};  ///< a name or a path
  std::string against = "reference";
  std::vector<std::string> ops = {};  ///< patterns; none for every operator
};

/// One plugin on one call, with no other backend's help.
struct Timing {
  enum class Way : uint8_t { kNative, kDecomposed, kUnsupported, kFailed };

  Way way = Way::kUnsupported;
  std::optional<double> seconds = {};  ///< for each call, with the wait for its device
  std::string error = {};
};

/// "native", "decomposed", "unsupported" or "failed"
std::string_view name(Timing::Way way);

struct BenchRow {
  const Operator* op;
  DType dtype;
  std::string shapes;  ///< of the inputs, or with none of the result
  Timing plugin = {};
  Timing against = {};

  /// How many times faster the plugin is, if both were timed.
  std::optional<double> speedup() const;
};

struct BenchReport {
  std::string plugin;
  std::string against;
  std::vector<BenchRow> rows = {};
  /// The operators that have no row, since each of their calls would fall back.
  std::vector<const Operator*> unsupported = {};

  /// The geometric mean of the rows'.
  std::optional<double> speedup() const;
  /// The plugin was timed at least once, and no kernel of either failed.
  bool ok() const;
};

/// The config gives only the plugin paths and the plugins' options. A kernel that crashes ends the
/// process, as under a CrashReport.
BenchReport bench(const Config& config, const BenchOptions& options);

}  // namespace opdock::diagnostics
