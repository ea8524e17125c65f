#include <opdock/decompositions.hpp>
#include <opdock/geometry.hpp>
#include <opdock/shape/matmul.hpp>
#include <opdock/shape/symbolic.hpp>
#include <opdock/widened.hpp>

#include <cmath>

#include "tiles.hpp"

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
Tensor causal_mask(const decompose::Tile& queries, SymInt keys) {
  return le(arange(keys), unsqueeze(arange(queries.begin, queries.begin + queries.size, 1), 1));
}

/// `mask` may be None.
Tensor attend(Tensor scores, const Tensor& mask, const Tensor& values) {
  if (mask.defined()) {
    scores = add(scores, mask.dtype() == kBool ? where(mask, wrap(0.0), -HUGE_VAL) : widened(mask));
  }
  // A row of only -inf must not reach the softmax, whose NaN would spread to every gradient.
  const Tensor open = any(ne(scores, -HUGE_VAL), -1, true);
  const Tensor weights = _softmax(where(open, scores, 0), -1, false);
  return where(open, matmul(weights, values), 0);
}

}  // namespace

Tensor decompose::scaled_dot_product_attention(const Tensor& query, const Tensor& key,
                                               const Tensor& value, const Tensor& attn_mask,
                                               double dropout_p, bool is_causal,
                                               std::optional<double> scale, bool enable_gqa) {
  const auto operand = [&](const Tensor& tensor) {
    return enable_gqa ? for_each_head(widened(tensor), query) : widened(tensor);
  };
  const Tensor queries = widened(query);
  const Tensor keys = transpose(operand(key), -1, -2);
  const Tensor values = operand(value);
  const SymInt scores_each =
      product_of(query.sym_sizes().first(query.sym_sizes().size() - 2)) * key.sym_size(-2);
  const auto tiles = tiles_of(query.sym_size(-2), scores_each * element_size(queries.dtype()));
  const Tensor result = joined(tiles, -2, [&](const Tile& tile) {
    Tensor mask = is_causal ? causal_mask(tile, key.sym_size(-2)) : attn_mask;
    if (!tile.is_whole && attn_mask.defined() && mask.dim() > 1 && mask.sym_size(-2) != 1) {
      mask = tile.of(mask, -2);
    }
    return attend(
        scaled(opdock::matmul(tile.of(queries, -2), keys), scale, sym_max(query.sym_size(-1), 1)),
        mask, values);
  });

  // A view of the result may rely on the kernel's layout, which is contiguous or the query's.
  shape::Operand<shape::Symbolic> given_mask(attn_mask);
  const auto spec = shape::attention<shape::Symbolic>(query, key, value, given_mask, dropout_p,
                                                      is_causal, scale, enable_gqa);
  if (spec.strides.empty()) return to(result, query.dtype());
  return copy(empty_strided(spec.sizes, spec.strides, query.dtype()), result);
}

}  // namespace opdock
