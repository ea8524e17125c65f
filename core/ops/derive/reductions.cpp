#include <opdock/derive/reductions.hpp>
#include <opdock/shape/reductions.hpp>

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

}  // namespace opdock
