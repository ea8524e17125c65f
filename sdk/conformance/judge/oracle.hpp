// What a call should give.
#pragma once

#include <opdock/router.hpp>

#include "table.hpp"

namespace opdock::conformance {

struct Expected {
  /// What the reference got: contiguous copies, in float64 if the operator rounds.
  Call call;
  /// Contiguous. There are none if the call must fail for an index that is out of range.
  std::vector<Tensor> results = {};
  /// From the tolerance's rule, for the first results.
  std::vector<Tensor> scales = {};
  bool is_widened = false;
  /// The most times that strides of 0 repeat an input's element.
  int64_t repeats = 1;
};

/// Nothing if the operator refuses the arguments, or if every result is empty: no kernel would run.
std::optional<Expected> expect(const Router& reference, const Subject& subject, const Call& call,
                               DType dtype);

}  // namespace opdock::conformance
