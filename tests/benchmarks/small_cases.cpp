#include "case.hpp"

void side::add_small_cases() {
  // The rows that the targets name.
  CASE("small/add 4", add(a, b), a = randn({4}), b = randn({4}));
  CASE("small/add_ 4", add_(a, b), a = randn({4}), b = zeros({4}));
  CASE("small/mul scalar 4", mul(a, 2.5), a = randn({4}));
  CASE("small/empty 4", empty({4}));
  CASE("small/transpose 8x8", transpose(a, 0, 1), a = randn({8, 8}));
  CASE("small/add broadcast 8x8", add(a, b), a = randn({8, 8}), b = randn({8}));
  CASE("small/sum 8x8", sum(a), a = randn({8, 8}));
  CASE("small/softmax 8x8", softmax(a, 1), a = randn({8, 8}));
  CASE("small/mm 8x8", mm(a, b), a = randn({8, 8}), b = randn({8, 8}));

  // Others like them.
  CASE("small/sub 3x5", sub(a, b), a = randn({3, 5}), b = randn({3, 5}));
  CASE("small/div column 6x7", div(a, b), a = randn({6, 7}), b = positive({6, 1}));
  CASE("small/add transposed 5x5", add(a, b), a = randn({5, 5}), b = transposed(5, 5));
  CASE("small/add int64 10", add(a, b), a = indices({10}, 9), b = indices({10}, 9));
  CASE("small/lt scalar 20", lt(a, 0.5), a = randn({20}));
  CASE("small/where 12", where(c, a, b), c = mask({12}), a = randn({12}), b = randn({12}));
  CASE("small/relu 30", relu(a), a = randn({30}));
  CASE("small/exp 16", exp(a), a = randn({16}));
  CASE("small/tanh 2x9", tanh(a), a = randn({2, 9}));
  CASE("small/gelu 4x8", gelu(a), a = randn({4, 8}));
  CASE("small/clamp 24", clamp(a, -1, 1), a = randn({24}));
  CASE("small/zeros 3x4", zeros({3, 4}));
  CASE("small/arange 10", arange(10));
  CASE("small/clone 4x6", clone(a), a = randn({4, 6}));
  CASE("small/to float64 4x6", to(a, kFloat64), a = randn({4, 6}));
  CASE("small/view 4x6", view(a, {2, -1}), a = randn({4, 6}));
  CASE("small/slice 8x8", slice(a, 1, 2, 6), a = randn({8, 8}));
  CASE("small/permute 2x3x4", permute(a, {2, 0, 1}), a = randn({2, 3, 4}));
  CASE("small/sum rows 6x10", sum(a, {1}), a = randn({6, 10}));
  CASE("small/mean columns 6x10", mean(a, {0}), a = randn({6, 10}));
  CASE("small/softmax 1x10", softmax(a, 1), a = randn({1, 10}));
  CASE("small/layer_norm 4x16", layer_norm(a, {16}, w, b), a = randn({4, 16}), w = randn({16}),
       b = randn({16}));
  CASE("small/linear 1x16x10", linear(a, w, b), a = randn({1, 16}), w = randn({10, 16}),
       b = randn({10}));
  CASE("small/mm 3x5x7", mm(a, b), a = randn({3, 5}), b = randn({5, 7}));
  CASE("small/bmm 2x4x4", bmm(a, b), a = randn({2, 4, 4}), b = randn({2, 4, 4}));
  CASE("small/addmm 8x8", addmm(c, a, a), c = randn({8}), a = randn({8, 8}));
  CASE("small/attention 2x8x16", scaled_dot_product_attention(a, a, a), a = randn({1, 2, 8, 16}));
  CASE("small/conv2d 3x8x8", conv2d(a, w), a = randn({1, 3, 8, 8}), w = randn({4, 3, 3, 3}));
  CASE("small/max_pool2d 3x8x8", max_pool2d(a, 2), a = randn({1, 3, 8, 8}));
  CASE("small/batch_norm 4x4x4", batch_norm(a, v, v, v, v, false, 0.1, 1e-5, false),
       a = randn({1, 4, 4, 4}), v = positive({4}));
  CASE("small/gather 4x5", gather(a, 1, i), a = randn({4, 9}), i = indices({4, 5}, 9));
  CASE("small/embedding 5x16", embedding(w, i), w = randn({20, 16}), i = indices({5}, 20));
}
