#include "fit.hpp"

#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/ops.hpp>

namespace opdock::autograd {
namespace {

[[noreturn]] void fail_sizes(const Tensor& gradient, const Outline& input) {
  Dims sizes;
  for (const SymInt size : input.sym_sizes()) sizes.push_back(size.hint());
  fail("it gave {} for an input that is {}", describe_shape(gradient.RawTensor::sizes()),
       describe_shape(sizes));
}

Tensor sum_to(const Tensor& gradient, const Outline& input) {
  const int64_t added = gradient.dim() - input.dim();
  if (added < 0) fail_sizes(gradient, input);
  Dims dims;
  for (int64_t d = 0; d < added; ++d) dims.push_back(d);
  const Dims leading = dims;
  for (int64_t d = added; d < gradient.dim(); ++d) {
    const SymInt own = input.sym_size(d - added);
    const SymInt wide = gradient.sym_size(d);
    if (SymInt::always(SymOp::kEq, own, wide)) continue;
    // The examples choose which comparison to make: only the true one has been guarded already.
    if (!SymInt::always(SymOp::kEq, own, 1) && own.hint() == wide.hint() && own == wide) continue;
    if (own != 1) fail_sizes(gradient, input);
    dims.push_back(d);
  }
  if (dims.empty()) return gradient;
  if (dims.size() == leading.size()) return sum(gradient, dims.list());
  Tensor total = sum(gradient, dims.list(), true);
  return added == 0 ? total : squeeze(total, leading.list());
}

}  // namespace

void fit_gradient(Tensor& gradient, const Outline& input) {
  if (gradient.sym_sizes().bits() != input.sym_sizes().bits()) gradient = sum_to(gradient, input);
  if (input.device() != gradient.device() && input.device() != kNoDevice) {
    gradient = to(gradient, input.device(), input.dtype());
  } else if (gradient.dtype() != input.dtype()) {
    gradient = to(gradient, input.dtype());
  }
}

}  // namespace opdock::autograd
