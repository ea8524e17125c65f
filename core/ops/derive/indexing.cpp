#include <opdock/derive/indexing.hpp>
#include <opdock/derive/views.hpp>
#include <opdock/widened.hpp>

namespace opdock {
namespace {

/// The row-major position that the indices select within the dimensions that they index.
Tensor joint_index(SymIntList sizes, TensorList indices) {
  Tensor joint;
  for (size_t d = 0; d < indices.size(); ++d) {
    if (!indices[d].defined()) continue;
    const Tensor given = to(indices[d], kInt64);
    const Tensor own = where(lt(given, 0), add(given, sizes[d]), given);
    joint = joint.defined() ? add(mul(joint, sizes[d]), own) : own;
  }
  return joint;
}

}  // namespace

Tensor derive::embedding(const Tensor& grad, const Tensor& indices, SymIntList sizes,
                         SymInt padding_idx, bool scale_grad_by_freq) {
  const SymInt count = indices.sym_numel();
  const Tensor chosen = reshape(indices, {count, 1});
  Tensor rows = reshape(grad, {count, sizes[1]});
  if (scale_grad_by_freq) {
    const Tensor uses =
        scatter_add(zeros({sizes[0], 1}, kInt64), 0, chosen, ones({count, 1}, kInt64));
    rows = div(widened(rows), gather(uses, 0, chosen));
  }
  if (!SymInt::always(SymOp::kLt, padding_idx, 0)) rows = where(ne(chosen, padding_idx), rows, 0);
  return scatter_add(zeros(sizes, rows.dtype()), 0, expand(chosen, rows.sym_sizes()), rows);
}

Tensor derive::index(const Tensor& grad, SymIntList sizes, TensorList indices) {
  Dims indexed;
  Dims order;
  size_t place = 0;
  for (size_t d = 0; d < sizes.size(); ++d) {
    const bool has_index = d < indices.size() && indices[d].defined();
    // The indices' dimensions replace those that they index if these are adjacent, or else go
    // first.
    if (has_index) place = indexed.empty() || place == order.size() ? order.size() : 0;
    (has_index ? indexed : order).push_back(static_cast<int64_t>(d));
  }
  const size_t after = order.size() - place;
  for (size_t i = 0; i < indexed.size(); ++i) order.insert(place + i, indexed[i]);
  SymDims ordered;
  for (const int64_t d : order) ordered.push_back(sizes[static_cast<size_t>(d)]);

  const Tensor joint = joint_index(sizes, indices);
  const SymInt outer = product_of(ordered.list().first(place));
  const SymInt inner = product_of(ordered.list().last(after));
  const SymInt choices = product_of({ordered.data() + place, indexed.size()});
  const Tensor terms = reshape(grad, {outer, joint.sym_numel(), inner});
  const Tensor sums =
      scatter_add(zeros({outer, choices, inner}, grad.dtype()), 1,
                  expand(reshape(joint, {joint.sym_numel(), 1}), terms.sym_sizes()), terms);
  return derive::permute(view(sums, ordered), order);
}

Tensor derive::scatter_add_src(const Tensor& grad, int64_t dim, const Tensor& index,
                               SymIntList sizes) {
  if (index.sym_numel() == 0) return zeros(sizes, grad.dtype());
  Tensor covered = gather(grad, dim, index);
  if (sizes.empty()) return reshape(covered, sizes);
  if (covered.dim() == 0) covered = unsqueeze(covered, 0);
  SymDims padded(covered.sym_sizes());
  for (size_t d = 0; d < sizes.size(); ++d) {
    const SymInt length = std::exchange(padded[d], sizes[d]);
    if (SymInt::always(SymOp::kEq, length, sizes[d])) continue;
    covered = slice_backward(covered, padded, static_cast<int64_t>(d), 0, length, 1);
  }
  return covered;
}

}  // namespace opdock
