#include <opdock/decompositions.hpp>
#include <opdock/shape/pointwise.hpp>
#include <opdock/widened.hpp>

namespace opdock {

Tensor decompose::sub_Tensor(const Tensor& self, const Tensor& other, Scalar alpha) {
  // The negative of a dtype's least integer is that integer.
  const Scalar negative = static_cast<int64_t>(-static_cast<uint64_t>(alpha.to_int()));
  const DType dtype = shape::result_type<Tensor>({&self, &other});
  return add(self, other,
             is_floating(dtype) ? Scalar(-alpha.to_double()) : negative.rounded_to(dtype));
}

Tensor decompose::silu(const Tensor& self) {
  const Tensor x = widened(self);
  return to(mul(x, sigmoid(x)), self.dtype());
}

Tensor decompose::dropout(const Tensor& input, double p, bool train) {
  if (!(p >= 0 && p <= 1)) fail("p is {}; it must be from 0 to 1", p);
  if (!train || p == 0) return input;
  const Tensor kept = to(ge(opdock::rand(input.sym_sizes()), p), input.dtype());
  return mul(input, p == 1 ? kept : div(kept, 1 - p));
}

}  // namespace opdock
