#include <opdock/derive/indexing.hpp>
#include <opdock/derive/views.hpp>
#include <opdock/shape/spec.hpp>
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

/// The part of a scatter's `src` that it reads, with the sizes of `index`.
Tensor covered_by(const Tensor& index, Tensor src) {
  for (int64_t d = 0; d < src.dim(); ++d)
    src = slice(src, d, 0, index.dim() > 0 ? index.sym_size(d) : 1);
  return reshape(src, index.sym_sizes());
}

/// The inverse, with zeros for the rest.
Tensor padded_to(SymIntList sizes, Tensor covered) {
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
  return padded_to(sizes, gather(grad, dim, index));
}

Tensor derive::index_select(const Tensor& grad, SymIntList sizes, int64_t dim,
                            const Tensor& index) {
  if (sizes.empty()) return grad;
  SymDims line;
  line.resize(sizes.size(), 1);
  line[shape::wrap_dim(dim, grad.dim())] = index.sym_numel();
  return scatter_add(zeros(sizes, grad.dtype()), dim,
                     expand(reshape(index, line), grad.sym_sizes()), grad);
}

std::tuple<Tensor, Tensor> derive::scatter_reduce(const Tensor& grad, const Tensor& self,
                                                  int64_t dim, const Tensor& index,
                                                  const Tensor& src, std::string_view reduce,
                                                  bool include_self, IntList wanted) {
  if (index.sym_numel() == 0) return {grad, zeros(src.sym_sizes(), grad.dtype())};
  const Tensor wide = widened(grad);
  const Tensor own = widened(self);
  const Tensor terms = widened(covered_by(index, src));
  const auto read = [&](const Tensor& places) { return gather(places, dim, index); };
  // How many of each place's operands hold, given a mask for `self` and one for the terms.
  const auto count = [&](const Tensor& of_self, const Tensor& of_terms) {
    const Tensor start = include_self ? to(of_self, kInt32) : zeros(self.sym_sizes(), kInt32);
    return scatter_add(start, dim, index, to(of_terms, kInt32));
  };

  Tensor for_self = wide;
  Tensor for_terms;
  if (reduce == "sum" || reduce == "mean") {
    if (reduce == "mean") {
      const Tensor operands =
          count(ones(self.sym_sizes(), kInt32), ones(index.sym_sizes(), kInt32));
      for_self = div(wide, opdock::clamp(operands, 1));
    }
    for_terms = read(for_self);
  } else if (reduce == "prod") {
    // The product of the other operands, with no division by a zero.
    const auto nonzero = [](const Tensor& x) { return where(ne(x, 0), x, 1); };
    const Tensor scaled = mul(wide, opdock::scatter_reduce(nonzero(own), dim, index, nonzero(terms),
                                                           reduce, include_self));
    const Tensor vanishing = count(eq(own, 0), eq(terms, 0));
    for_self = where(eq(vanishing, eq(own, 0)), div(scaled, nonzero(own)), 0);
    for_terms = where(eq(read(vanishing), eq(terms, 0)), div(read(scaled), nonzero(terms)), 0);
  } else {
    const Tensor result = opdock::scatter_reduce(own, dim, index, terms, reduce, include_self);
    const Tensor self_wins = eq(own, result);
    const Tensor term_wins = eq(terms, read(result));
    const Tensor share = div(wide, opdock::clamp(count(self_wins, term_wins), 1));
    for_self = where(self_wins, share, 0);
    for_terms = where(term_wins, read(share), 0);
  }
  if (!include_self && wanted[0] != 0) {
    for_self = scatter(wide, dim, index, zeros(index.sym_sizes(), wide.dtype()));
  }
  return {wanted[0] != 0 ? for_self : Tensor(),
          wanted[1] != 0 ? padded_to(src.sym_sizes(), for_terms) : Tensor()};
}

}  // namespace opdock
