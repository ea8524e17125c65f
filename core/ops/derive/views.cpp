#include <opdock/derive/views.hpp>
#include <opdock/shape/spec.hpp>

#include <algorithm>

namespace opdock {
namespace {

/// False only if no sizes that the symbols allow make two elements share a place.
bool may_repeat(const Geometry& geometry) {
  Dims order;
  for (size_t d = 0; d < geometry.sizes.size(); ++d) {
    if (!SymInt::always(SymOp::kLe, geometry.sizes[d], 1)) order.push_back(static_cast<int64_t>(d));
  }
  std::ranges::sort(order, {}, [&](size_t d) { return geometry.strides[d].hint(); });
  SymInt inner_reach = 0;
  for (const size_t d : order) {
    if (!SymInt::always(SymOp::kLt, inner_reach, geometry.strides[d])) return true;
    inner_reach += (geometry.sizes[d] - 1) * geometry.strides[d];
  }
  return false;
}

Tensor view_at(const Tensor& storage, const Geometry& at) {
  return as_strided(storage, at.sizes, at.strides, at.offset);
}

/// A vector of `count` zeros, with each of `values` added at its place.
Tensor summed_at(const Tensor& values, const Geometry& at, SymInt count) {
  const Tensor storage = zeros({count}, values.dtype());
  if (!may_repeat(at)) return as_strided_scatter(storage, values, at.sizes, at.strides, at.offset);
  return scatter_add(storage, 0, flatten(view_at(arange(count), at)), flatten(values));
}

}  // namespace

Tensor derive::permute(const Tensor& grad, IntList dims) {
  Dims inverse(dims.size(), 0);
  for (size_t d = 0; d < dims.size(); ++d) {
    inverse[shape::wrap_dim(dims[d], grad.dim())] = static_cast<int64_t>(d);
  }
  return opdock::permute(grad, inverse);
}

Tensor derive::restride(const Tensor& grad, const Geometry& from, const Geometry& to) {
  if (from.reach() == 0 || to.reach() == 0) return zeros(to.sizes, grad.dtype());
  // The storage before both tensors need not exist.
  const SymInt start = sym_min(from.offset, to.offset);
  const Geometry source{from.sizes, from.strides, from.offset - start};
  const Geometry target{to.sizes, to.strides, to.offset - start};
  const SymInt count = sym_max(source.reach(), target.reach());
  Tensor sums = view_at(summed_at(grad, source, count), target);
  if (!may_repeat(target)) return sums;
  return div(sums, view_at(summed_at(ones(to.sizes, kInt64), target, count), target));
}

Tensor derive::without(const Tensor& grad, const Geometry& whole, const Geometry& part) {
  return where(eq(restride(ones(part.sizes), part, whole), 0), grad, 0);
}

}  // namespace opdock
