#include <algorithm>

#include "elements.hpp"
#include "families.hpp"
#include "softmax.hpp"

namespace opdock::reference {
namespace {

/// Adds a row of `k` times a row-major matrix of `k` by `n` to a row of `n`.
template <class T>
void add_product(const T* row, const T* matrix, int64_t k, int64_t n, T* sums) {
  for (int64_t p = 0; p < k; ++p) {
    for (int64_t j = 0; j < n; ++j) sums[j] += row[p] * matrix[(p * n) + j];
  }
}

/// The row-major products of the rows of `left` with `matrices` matrices, each of which takes an
/// equal share of the rows.
template <class T>
std::vector<T> multiply(Call& call, In left, const std::vector<T>& right, int64_t matrices,
                        int64_t n) {
  const std::vector<T> a = read<T>(left);
  const int64_t rows = extent(left, 0, left.dim() - 1);
  const int64_t k = left.size(-1);
  std::vector<T> sums(rows * n);
  for_each_index(call, rows, k * n, [&](int64_t row) {
    const int64_t matrix = row / (rows / matrices);
    add_product(a.data() + (row * k), right.data() + (matrix * k * n), k, n,
                sums.data() + (row * n));
  });
  return sums;
}

/// Serves `mm` and `bmm`.
void product(Call& call, In self, In mat2, Out out) {
  with_accumulator(out.dtype(), [&]<class T>() {
    write(out, multiply(call, self, read<T>(mat2), extent(mat2, 0, mat2.dim() - 2), out.size(-1)));
  });
}

void addmm(Call& call, In self, In mat1, In mat2, Scalar beta, Scalar alpha, Out out) {
  with_accumulator(out.dtype(), [&]<class T>() {
    std::vector<T> sums = multiply(call, mat1, read<T>(mat2), 1, out.size(-1));
    for (T& sum : sums) sum *= number<T>(alpha);
    if (number<T>(beta) != 0) {
      const std::vector<T> terms = read<T>(self);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += number<T>(beta) * terms[i];
    }
    write(out, sums);
  });
}

void linear(Call& call, In input, In weight, In bias, Out out) {
  with_accumulator(out.dtype(), [&]<class T>() {
    const int64_t n = weight.size(0);
    std::vector<T> sums = multiply(call, input, read<T>(weight, {1, 0}), 1, n);
    const std::vector<T> terms = read_or<T>(bias, n, 0);
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += terms[i % n];
    write(out, sums);
  });
}

/// Which matrix of the key or value `shared` the query's matrix `matrix` reads. Both count in
/// row-major order.
int64_t shared_matrix(In query, In shared, int64_t matrix) {
  const int64_t batch_dims = query.dim() - 2;
  int64_t found = 0;
  for (int64_t d = 0; d < batch_dims; ++d) {
    const int64_t position = matrix / extent(query, d + 1, batch_dims) % query.size(d);
    found = (found * shared.size(d)) + (position / (query.size(d) / shared.size(d)));
  }
  return found;
}

void attention(Call& call, In query, In key, In value, In attn_mask, bool is_causal, Scalar scale,
               Out out) {
  const int64_t rank = query.dim();
  const int64_t queries = query.size(-2);
  const int64_t keys = key.size(-2);
  const int64_t e = query.size(-1);
  const int64_t v = value.size(-1);
  const int64_t rows = extent(query, 0, rank - 1);

  Dims transposed = dim_range(0, rank);
  std::swap(transposed[rank - 2], transposed[rank - 1]);
  const std::vector<double> qs = read(query);
  const std::vector<double> ks = read(key, transposed);
  const std::vector<double> vs = read(value);
  std::vector<double> mask = attn_mask ? read(attn_mask) : std::vector<double>();
  if (attn_mask && attn_mask.dtype() == boolean) {
    for (double& term : mask) term = term != 0 ? 0 : -HUGE_VAL;
  }

  std::vector<double> result(out.numel());
  for_each_index(call, rows, keys * (e + v), [&](int64_t row) {
    const int64_t matrix = row / queries;
    std::vector<double> scores(keys);
    add_product(qs.data() + (row * e), ks.data() + (shared_matrix(query, key, matrix) * e * keys),
                e, keys, scores.data());
    for (int64_t s = 0; s < keys; ++s) {
      scores[s] *= number<double>(scale);
      if (attn_mask) scores[s] += mask[(row * keys) + s];
      if (is_causal && s > row % queries) scores[s] += -HUGE_VAL;
    }
    if (std::ranges::all_of(scores, [](double score) { return score == -HUGE_VAL; })) return;
    softmax_in_place(scores);
    add_product(scores.data(), vs.data() + (shared_matrix(query, value, matrix) * keys * v), keys,
                v, result.data() + (row * v));
  });
  write(out, result);
}

}  // namespace

void add_matmul(Plugin& plugin) {
  plugin.impl(aten::bmm, product)
      .impl(aten::mm, product)
      .impl(aten::addmm, addmm)
      .impl(aten::linear, linear)
      .impl(aten::scaled_dot_product_attention, attention);
}

}  // namespace opdock::reference
