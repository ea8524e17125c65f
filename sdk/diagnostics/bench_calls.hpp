#pragma once

#include "table.hpp"

namespace opdock::diagnostics {

struct BenchCall {
  conformance::Call call;  ///< on contiguous tensors in host memory
  std::string shapes;
};

/// A small call, which shows the cost of calling, and then large ones. They are the same on every
/// run. There are none if no case has the dtype.
std::vector<BenchCall> bench_calls(const conformance::Subject& subject, DType dtype);

}  // namespace opdock::diagnostics
