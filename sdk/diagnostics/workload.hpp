#pragma once

#include <opdock/model.hpp>
#include <opdock/operator.hpp>

namespace opdock::diagnostics {

/// A model's calls of one plain operator in one dtype.
struct Demand {
  const Operator* op;
  DType dtype;
  int64_t calls = 0;
  double work = 0;
};

/// The calls that one run would hand to the backends, from a run on fake tensors. A composite
/// counts as its pieces, unless `has_kernel` says that a kernel takes it whole.
std::vector<Demand> workload(const Model& model,
                             const std::function<bool(const Operator&, DType)>& has_kernel);

}  // namespace opdock::diagnostics
