// Every case of an operator, by name. Nothing is drawn yet.
#pragma once

#include "cases/probes.hpp"

namespace opdock::conformance {

struct Case {
  /// "aten::mm/float32/1/transposed-self": the operator, the dtype, the written case from 1 (with
  /// its variant after a dot, if it has several) and the probe.
  std::string id;
  const Subject& subject;
  const Operator& op;
  const WrittenCase& written;
  int variant;
  DType dtype;
  const Probe& probe;
  /// A run takes it with a chance of one in this many, so that each seed adds some coverage.
  uint64_t rarity;
};

/// The dtype that most calls use.
DType leading_dtype(const WrittenCase& written);

void for_each_case(const Subject& subject, const std::function<void(const Case&)>& visit);

}  // namespace opdock::conformance
