#include <opdock/derive/reductions.hpp>
#include <opdock/shape/reductions.hpp>
#include <opdock/widened.hpp>

namespace opdock {
namespace {

uint32_t reduced_mask(SymIntList sizes, OptionalIntList dim) {
  return shape::reduced_mask(dim.value_or(IntList()), static_cast<int64_t>(sizes.size()));
}

}  // namespace

SymInt derive::terms(SymIntList sizes, OptionalIntList dim) {
  const uint32_t reduced = reduced_mask(sizes, dim);
  SymInt count = 1;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (((reduced >> d) & 1U) != 0) count *= sizes[d];
  }
  return count;
}

Tensor derive::sum(const Tensor& grad, SymIntList sizes, OptionalIntList dim, bool keepdim) {
  const uint32_t dropped = keepdim ? 0 : reduced_mask(sizes, dim);
  // `expand` adds the leading dimensions.
  const auto leading = static_cast<size_t>(std::countr_one(dropped));
  Tensor kept = grad;
  for (size_t d = leading; d < sizes.size(); ++d) {
    if (((dropped >> d) & 1U) != 0) kept = unsqueeze(kept, static_cast<int64_t>(d - leading));
  }
  return expand(kept, sizes);
}

Tensor derive::mean(const Tensor& grad, SymIntList sizes, OptionalIntList dim, bool keepdim) {
  return derive::sum(div(grad, terms(sizes, dim)), sizes, dim, keepdim);
}

Tensor derive::amax(const Tensor& grad, const Tensor& self, const Tensor& result, IntList dim,
                    bool keepdim) {
  const Tensor greatest = eq(self, derive::sum(result, self.sym_sizes(), dim, keepdim));
  const Tensor share = div(widened(grad), opdock::sum(greatest, dim, keepdim));
  return mul(derive::sum(share, self.sym_sizes(), dim, keepdim), greatest);
}

Tensor derive::cumsum(const Tensor& grad, int64_t dim) {
  if (grad.dim() == 0) return grad;
  const Tensor reversed = arange(grad.sym_size(dim) - 1, -1, -1);
  return index_select(opdock::cumsum(index_select(grad, dim, reversed), dim), dim, reversed);
}

}  // namespace opdock
