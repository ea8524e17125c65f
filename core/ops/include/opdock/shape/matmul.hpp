#pragma once

#include <opdock/numbers.hpp>
#include <opdock/shape/layout.hpp>

namespace opdock::shape {

/// The product of two matrices, or of two stacks of them.
template <class T>
Spec<T> product(const char* left_name, const T& left, const T& mat2, int64_t rank) {
  require_rank(left_name, left, rank, rank);
  require_rank("mat2", mat2, rank, rank);
  require_same_dtype(left_name, left, "mat2", mat2);
  const ListOf<T> a = left.sizes();
  const ListOf<T> b = mat2.sizes();
  const bool inner_match = a.back() == b[b.size() - 2];
  if (!inner_match || (rank == 3 && a[0] != b[0])) {
    fail("{} is {} and mat2 is {}; their {} sizes must match", left_name, describe_shape(a),
         describe_shape(b), inner_match ? "batch" : "inner");
  }
  Spec<T> spec(a, left.dtype());
  spec.sizes.back() = b.back();
  return spec;
}

template <class T>
Spec<T> mm(const T& self, const T& mat2) {
  return product("self", self, mat2, 2);
}

template <class T>
Spec<T> bmm(const T& self, const T& mat2) {
  return product("self", self, mat2, 3);
}

template <class T>
Spec<T> addmm(Operand<T>& self, const T& mat1, const T& mat2, const Scalar& beta,
              const Scalar& alpha) {
  if (!is_floating(mat1.dtype())) {
    representable(beta, mat1.dtype());
    representable(alpha, mat1.dtype());
  }
  Spec<T> spec = product("mat1", mat1, mat2, 2);
  require_same_dtype("self", *self, "mat1", mat1);
  require_expands_to("self", *self, spec.sizes);
  self.expand(spec.sizes);
  return spec;
}

template <class T>
Spec<T> linear(const T& input, const T& weight, Operand<T>& bias) {
  require_rank("input", input, 1, kMaxRank);
  require_rank("weight", weight, 2, 2);
  require_same_dtype("input", input, "weight", weight);
  require_same_dtype("input", input, "bias", *bias);
  if (input.sizes().back() != weight.sizes()[1]) {
    fail("input is {} and weight is {}; their last sizes must match", describe_shape(input.sizes()),
         describe_shape(weight.sizes()));
  }
  if (bias->defined()) {
    require_expands_to("bias", *bias, weight.sizes().first(1));
    bias.expand(weight.sizes().first(1));
  }
  Spec<T> spec(input.sizes(), input.dtype());
  spec.sizes.back() = weight.sizes()[0];
  return spec;
}

/// Each batch size of a key or a value is the query's or 1, or, for grouped heads, divides it.
template <class T>
void require_attention_batch(const char* name, const T& tensor, const T& query, bool enable_gqa) {
  require_rank(name, tensor, query.dim(), query.dim());
  require_same_dtype("query", query, name, tensor);
  for (int64_t d = 0; d < query.dim() - 2; ++d) {
    const IntOf<T> size = tensor.size(d);
    if (stretches_to(size, query.size(d))) continue;
    if (enable_gqa && d == query.dim() - 3 && size != 0 && query.size(d) % size == 0) continue;
    fail("query is {} and {} is {}; their batch and head sizes must match",
         describe_shape(query.sizes()), name, describe_shape(tensor.sizes()));
  }
}

template <class T>
Spec<T> attention(const T& query, const T& key, const T& value, Operand<T>& attn_mask,
                  double dropout_p, bool is_causal, [[maybe_unused]] std::optional<double>& scale,
                  bool enable_gqa) {
  if (dropout_p != 0) {
    fail(ErrorCode::kUnsupported, "dropout_p is {}; only 0 is supported, as after model.eval()",
         dropout_p);
  }
  require_rank("query", query, 2, kMaxRank);
  require_attention_batch("key", key, query, enable_gqa);
  require_attention_batch("value", value, query, enable_gqa);
  if (key.size(-1) != query.size(-1) || key.size(-2) != value.size(-2)) {
    fail("query is {}, key is {} and value is {}; they must end in LxE, SxE and SxV",
         describe_shape(query.sizes()), describe_shape(key.sizes()), describe_shape(value.sizes()));
  }
  Spec<T> spec(query.sizes(), query.dtype());
  if (attn_mask->defined()) {
    if (is_causal) fail("attn_mask and is_causal are both set; give one");
    if (attn_mask->dtype() != kBool) require_same_dtype("query", query, "attn_mask", *attn_mask);
    spec.sizes.back() = key.size(-2);
    require_expands_to("attn_mask", *attn_mask, spec.sizes);
    attn_mask.expand(spec.sizes);
  }
  // Only a kernel needs the scale, and a symbolic size would have to be fixed for it.
  if constexpr (std::is_integral_v<IntOf<T>>) {
    if (!scale) scale = 1 / __builtin_sqrt(static_cast<double>(sym_max(query.size(-1), 1)));
  }
  spec.sizes.back() = value.size(-1);
  // Like the query, so that merging the heads afterwards is a view.
  const DecidingLayout<IntOf<T>> layout;
  if (query.dim() == 4 && value.size(-1) == query.size(-1) && query.stride(-1) == 1) {
    follow_layout<T>(spec, &query);
  }
  return spec;
}

}  // namespace opdock::shape
