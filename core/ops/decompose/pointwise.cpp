#include <opdock/call/pointwise.hpp>
#include <opdock/decompositions.hpp>
#include <opdock/shape/pointwise.hpp>

#include <cmath>

namespace opdock {

Tensor decompose::sub_Tensor(const Tensor& self, const Tensor& other, Scalar alpha) {
  // The negative of a dtype's least integer is that integer.
  const Scalar negative = static_cast<int64_t>(-static_cast<uint64_t>(alpha.to_int()));
  const DType dtype = shape::result_type<Tensor>({&self, &other});
  return add(self, other,
             is_floating(dtype) ? Scalar(-alpha.to_double()) : negative.rounded_to(dtype));
}

Tensor decompose::clamp(const Tensor& self, std::optional<Scalar> min, std::optional<Scalar> max) {
  const RawTensor* input = &self;
  const DType dtype = shape::compute_type<RawTensor>(
      shape::Promotion::kCommon, std::max(call::category_of(min), call::category_of(max)), input);
  std::optional<Scalar> least = min;
  std::optional<Scalar> most = max;
  shape::check_bounds(dtype, least, most);
  // For a symbolic bound, that check gives the end of the dtype's range.
  if (min && min->is_symbolic())
    least = is_floating(dtype) ? *min : sym_max(min->sym_int(), least->to_int());
  if (max && max->is_symbolic())
    most = is_floating(dtype) ? *max : sym_min(max->sym_int(), most->to_int());

  Tensor result = to(self, dtype);
  for (const Scalar& bound : {*least, *most}) {
    if (!bound.is_symbolic() && std::isnan(bound.to_double())) return add(result, bound);
  }
  if (min) result = where(lt(result, *least), wrap(*least), result);
  if (max) result = where(lt(wrap(*most), result), wrap(*most), result);
  return result;
}

Tensor decompose::dropout(const Tensor& input, double p, bool train) {
  if (!(p >= 0 && p <= 1)) fail("p is {}; it must be from 0 to 1", p);
  if (!train || p == 0) return input;
  const Tensor kept = to(ge(opdock::rand(input.sym_sizes()), p), input.dtype());
  return mul(input, p == 1 ? kept : div(kept, 1 - p));
}

}  // namespace opdock
