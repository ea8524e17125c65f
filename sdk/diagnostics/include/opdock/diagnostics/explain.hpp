// Who serves each operator, why, and which kernel would help most. No kernel runs.
#pragma once

#include <opdock/model.hpp>
#include <opdock/router.hpp>

namespace opdock::diagnostics {

/// An operator's calls in some dtypes, which all go the same way.
struct Service {
  const Operator* op;  ///< a plain operator
  DTypeSet dtypes;
  Decision decision;
  std::string why;
  int64_t calls = 0;  ///< in one run of a model
  double share = 0;   ///< of all the work, from 0 to 1
};

/// A kernel that the first backend lacks.
struct Suggestion {
  const Operator* op;
  DTypeSet dtypes = {};
  /// The share of the work that it would keep from falling back. Primitives that are needed
  /// together split it.
  double fallback_share = 0;
  /// The share that it would serve in place of a decomposition.
  double decomposed_share = 0;
  /// The other operators whose decompositions wait for it.
  std::vector<const Operator*> needed_by = {};
};

struct Explanation {
  const Backend* backend;  ///< the first
  Device device;
  std::vector<Service> services = {};
  /// The most work first. On a device, all that end fallbacks come before the others.
  std::vector<Suggestion> suggestions = {};
};

/// In each of their dtypes. For the shares, each operator counts once.
Explanation explain(const Router& router, std::span<const Operator* const> ops);

/// The calls of one run, the most work first. A call's work is its floating-point operations plus
/// the bytes that it reads and writes. Load the model in host memory, since no device is used.
Explanation explain(const Router& router, const Model& model);

/// "view", "kernel", "decomposed", "fallback" or "unserved"
std::string_view name(Decision::Way way);

}  // namespace opdock::diagnostics
