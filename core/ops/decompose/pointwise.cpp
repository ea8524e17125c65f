#include <opdock/decompositions.hpp>
#include <opdock/fail.hpp>

namespace opdock {

Tensor decompose::dropout(const Tensor& input, double p, bool train) {
  if (!(p >= 0 && p <= 1)) fail("p is {}; it must be from 0 to 1", p);
  if (!train || p == 0) return input;
  const Tensor kept = to(ge(opdock::rand(input.sym_sizes()), p), input.dtype());
  return mul(input, p == 1 ? kept : div_(kept, 1 - p));
}

}  // namespace opdock
