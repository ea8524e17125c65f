#pragma once

#include <opdock/agreement.hpp>
#include <opdock/router.hpp>
#include <opdock/safetensors.hpp>

namespace opdock::cli {

struct RunReport {
  struct Output {
    std::string name;
    Tensor tensor;
    std::optional<Agreement> agreement = {};
  };

  std::vector<std::string> backends;
  /// Set if the inputs were random.
  std::optional<uint64_t> seed;
  std::vector<Output> outputs;
  double load_ms = 0;
  /// One for each run.
  std::vector<double> run_ms;
  std::vector<Fallback> fallbacks;

  bool agrees() const;
  void print_text() const;
  void print_json() const;
};

}  // namespace opdock::cli
