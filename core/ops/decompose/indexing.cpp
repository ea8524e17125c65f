#include <opdock/decompositions.hpp>
#include <opdock/geometry.hpp>
#include <opdock/shape/spec.hpp>

namespace opdock {
namespace {

/// An index that may count from the end, counted from the front. One that is out of range stays as
/// it was given, for the error to name.
Tensor from_front(const Tensor& index, SymInt size) {
  const Tensor given = to(index, kInt64);
  const Tensor shifted = add(given, size);
  return where(bitwise_xor(lt(given, 0), lt(shifted, 0)), shifted, given);
}

/// The same index, once it has selected from zeros that are as long as dimension `dim`. The result
/// depends on that check, so no pass over a trace drops it.
Tensor checked(const Tensor& index, size_t dim, SymInt size) {
  SymDims line(dim, 1);
  line.push_back(size);
  const Tensor zero = index_select(expand(zeros({1}, kInt64), line), static_cast<int64_t>(dim),
                                   reshape(index, {index.sym_numel()}));
  return add(index, reshape(zero, index.sym_sizes()));
}

/// The slices of `self` along `dim`, in a tensor of these sizes.
Tensor select_slices(const Tensor& self, size_t dim, const Tensor& index, SymIntList sizes) {
  return view(index_select(self, static_cast<int64_t>(dim), reshape(index, {index.sym_numel()})),
              sizes);
}

}  // namespace

Tensor decompose::scatter_add(const Tensor& self, int64_t dim, const Tensor& index,
                              const Tensor& src) {
  return scatter_reduce(self, dim, index, src, "sum");
}

Tensor decompose::embedding(const Tensor& weight, const Tensor& indices, SymInt /*padding_idx*/,
                            bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  SymDims sizes(indices.sym_sizes());
  sizes.push_back(weight.sym_size(1));
  // An empty result reads nothing, so no index is wrong.
  if (weight.sym_size(1) == 0) return empty(sizes, weight.dtype());
  return select_slices(weight, 0, indices, sizes);
}

// The indexed dimensions merge into one, which copies `self` unless strides can express that.
Tensor decompose::index_Tensor(const Tensor& self, TensorList indices) {
  Dims indexed;
  Dims order;
  SymDims kept;
  SymDims common;
  for (size_t d = 0; d < self.sym_sizes().size(); ++d) {
    if (d < indices.size() && indices[d].defined()) {
      indexed.push_back(static_cast<int64_t>(d));
      shape::broadcast_into<SymInt>(common, indices[d].sym_sizes());
    } else {
      order.push_back(static_cast<int64_t>(d));
      kept.push_back(self.sym_sizes()[d]);
    }
  }
  // The indices' dimensions replace those that they index if these are adjacent, or else go first.
  const bool adjacent = indexed.list().back() - indexed[0] < std::ssize(indexed);
  const auto place = static_cast<size_t>(adjacent ? indexed[0] : 0);
  SymDims sizes = kept;
  for (size_t i = 0; i < common.size(); ++i) sizes.insert(place + i, common[i]);
  if (product_of(sizes) == 0) return empty(sizes, self.dtype());

  Tensor joint;
  SymInt choices = 1;
  for (size_t i = 0; i < indexed.size(); ++i) {
    const auto d = static_cast<size_t>(indexed[i]);
    const SymInt size = self.sym_sizes()[d];
    Tensor own = from_front(indices[d], size);
    // An index that is out of range may still lead to an element of the merged dimension.
    if (indexed.size() > 1) own = checked(own, d, size);
    joint = joint.defined() ? add(own, joint, size) : own;
    choices *= size;
    order.insert(place + i, indexed[i]);
  }
  kept.insert(place, choices);
  return select_slices(opdock::reshape(permute(self, order), kept), place, joint, sizes);
}

}  // namespace opdock
