#pragma once

#include <opdock/agreement.hpp>
#include <opdock/router.hpp>
#include <opdock/safetensors.hpp>

#include "crosscheck_report.hpp"

namespace opdock::cli {

struct RunReport {
  struct Output {
    std::string name;
    Tensor tensor;  ///< in host memory
    std::optional<Agreement> agreement = {};
  };

  std::vector<std::string> backends;
  Device device = kHost;
  /// Set if the inputs were random.
  std::optional<uint64_t> seed;
  std::vector<Output> outputs;
  double load_ms = 0;
  /// One for each run.
  std::vector<double> run_ms;
  std::vector<Fallback> fallbacks;
  std::optional<CrosscheckReport> crosscheck;

  /// Whether the outputs are as expected.
  bool agrees() const;
  void print_text() const;
  void print_json() const;
  /// That alone, for a run that did not reach its end.
  void print_crosscheck(bool json) const;
};

}  // namespace opdock::cli
