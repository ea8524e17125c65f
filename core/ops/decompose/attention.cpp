#include <opdock/decompositions.hpp>
#include <opdock/shape/matmul.hpp>
#include <opdock/shape/symbolic.hpp>
#include <opdock/widened.hpp>

#include <cmath>

namespace opdock {
namespace {

/// A key or a value, with each head repeated for the query's heads that share it.
Tensor for_each_head(const Tensor& shared, const Tensor& query) {
  if (query.dim() < 3) return shared;
  const SymInt heads = shared.sym_size(-3);
  if (SymInt::always(SymOp::kEq, heads, query.sym_size(-3)) ||
      SymInt::always(SymOp::kEq, heads, 1)) {
    return shared;
  }
  const Tensor groups = unsqueeze(shared, -3);
  SymDims sizes(groups.sym_sizes());
  sizes[sizes.size() - 3] = query.sym_size(-3) / heads;
  return flatten(expand(groups, sizes), -4, -3);
}

Tensor scaled(const Tensor& products, std::optional<double> scale, SymInt width) {
  if (!scale && width.is_symbolic())
    return div(products, sqrt(scalar_tensor(width, products.dtype())));
  return mul(products, scale ? *scale : 1 / std::sqrt(static_cast<double>(width)));
}

/// True where the key's position is not past the query's.
Tensor causal_mask(SymInt queries, SymInt keys) {
  return le(arange(keys), unsqueeze(arange(queries), 1));
}

}  // namespace

Tensor decompose::scaled_dot_product_attention(const Tensor& query, const Tensor& key,
                                               const Tensor& value, const Tensor& attn_mask,
                                               double dropout_p, bool is_causal,
                                               std::optional<double> scale, bool enable_gqa) {
  const auto operand = [&](const Tensor& tensor) {
    return enable_gqa ? for_each_head(widened(tensor), query) : widened(tensor);
  };
  Tensor scores = scaled(opdock::matmul(widened(query), transpose(operand(key), -1, -2)), scale,
                         sym_max(query.sym_size(-1), 1));

  const Tensor mask = is_causal ? causal_mask(query.sym_size(-2), key.sym_size(-2)) : attn_mask;
  if (mask.defined()) {
    scores = add(scores, mask.dtype() == kBool ? where(mask, wrap(0.0), -HUGE_VAL) : mask);
  }
  // A row of only -inf must not reach the softmax, whose NaN would spread to every gradient.
  const Tensor open = any(ne(scores, -HUGE_VAL), -1, true);
  const Tensor weights = _softmax(where(open, scores, 0), -1, false);
  const Tensor result = where(open, opdock::matmul(weights, operand(value)), 0);

  // A view of the result may rely on the kernel's layout, which is contiguous or the query's.
  shape::Operand<shape::Symbolic> given_mask(attn_mask);
  const auto spec = shape::attention<shape::Symbolic>(query, key, value, given_mask, dropout_p,
                                                      is_causal, scale, enable_gqa);
  if (spec.strides.empty()) return to(result, query.dtype());
  return copy(empty_strided(spec.sizes, spec.strides, query.dtype()), result);
}

}  // namespace opdock
