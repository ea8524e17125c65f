#include <opdock/decompositions.hpp>
#include <opdock/shape/reductions.hpp>
#include <opdock/widened.hpp>

#include "results.hpp"

namespace opdock::decompose {

Tensor _softmax(const Tensor& self, int64_t dim, bool half_to_float) {
  shape::Operand<shape::Symbolic> given(self);
  const Promise out = shape::softmax<shape::Symbolic>(given, dim, half_to_float);
  // An empty line has no maximum.
  if (self.sym_numel() == 0) return as_promised(out, {});
  const Tensor x = widened(self);
  const Tensor powers = exp(sub(x, amax(x, dim, true)));
  return as_promised(out, div(powers, opdock::sum(powers, dim, true)));
}

}  // namespace opdock::decompose
