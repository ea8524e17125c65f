#include "case.hpp"

namespace side {
namespace {

constexpr int64_t kRows = 1000;
constexpr int64_t kColumns = 1500;

Tensor matrix() { return randn({kRows, kColumns}); }

void add_pointwise_cases() {
  CASE("large/add", add(a, b), a = matrix(), b = matrix());
  CASE("large/add 100k", add(a, b), a = randn({100'000}), b = randn({100'000}));
  CASE("large/add 16M", add(a, b), a = randn({4000, 4000}), b = randn({4000, 4000}));
  CASE("large/add_", add_(a, b), a = matrix(), b = zeros({kRows, kColumns}));
  CASE("large/add row", add(a, b), a = matrix(), b = randn({kColumns}));
  CASE("large/add column", add(a, b), a = matrix(), b = randn({kRows, 1}));
  CASE("large/add short rows", add(a, b), a = randn({400'000, 3}), b = randn({3}));
  CASE("large/add transposed", add(a, b), a = matrix(), b = transposed(kRows, kColumns));
  CASE("large/add stepped", add(a, b), a = stepped(kRows, kColumns), b = matrix());
  CASE("large/add bfloat16", add(a, b), a = to(matrix(), kBFloat16), b = to(matrix(), kBFloat16));
  CASE("large/add int64", add(a, b), a = to(matrix(), kInt64), b = to(matrix(), kInt64));
  CASE("large/add mixed dtypes", add(a, b), a = matrix(), b = to(matrix(), kInt64));
  CASE("large/sub", sub(a, b), a = matrix(), b = matrix());
  CASE("large/mul scalar", mul(a, 2.5), a = matrix());
  CASE("large/mul scalar float16", mul(a, 0.1), a = to(matrix(), kFloat16));
  CASE("large/mul channels", mul(a, b), a = randn({8, 96, 28, 28}), b = randn({8, 96, 1, 1}));
  CASE("large/div", div(a, b), a = matrix(), b = positive({kRows, kColumns}));
  CASE("large/exp", exp(a), a = matrix());
  CASE("large/exp stepped", exp(a), a = stepped(kRows, kColumns));
  CASE("large/exp float64", exp(a), a = to(matrix(), kFloat64));
  CASE("large/log", log(a), a = positive({kRows, kColumns}));
  CASE("large/sqrt", sqrt(a), a = positive({kRows, kColumns}));
  CASE("large/cos", cos(a), a = matrix());
  CASE("large/tanh", tanh(a), a = matrix());
  CASE("large/sigmoid", sigmoid(a), a = matrix());
  CASE("large/silu", silu(a), a = matrix());
  CASE("large/relu", relu(a), a = matrix());
  CASE("large/gelu", gelu(a), a = matrix());
  CASE("large/gelu tanh", gelu(a, "tanh"), a = matrix());
  CASE("large/hardsigmoid", hardsigmoid(a), a = matrix());
  CASE("large/hardswish", hardswish(a), a = matrix());
  CASE("large/clamp", clamp(a, -1, 1), a = matrix());
  CASE("large/eq", eq(a, b), a = matrix(), b = matrix());
  CASE("large/ne", ne(a, b), a = matrix(), b = matrix());
  CASE("large/lt scalar", lt(a, 0.5), a = matrix());
  CASE("large/le", le(a, b), a = matrix(), b = matrix());
  CASE("large/logical_not", logical_not(a), a = mask({kRows, kColumns}));
  CASE("large/bitwise_and", bitwise_and(a, b), a = mask({kRows, kColumns}), b = mask({kColumns}));
  CASE("large/where", where(c, a, b), c = mask({kRows, kColumns}), a = matrix(), b = matrix());
}

void add_movement_cases() {
  CASE("large/clone", clone(a), a = matrix());
  CASE("large/contiguous transposed", contiguous(a), a = transposed(kRows, kColumns));
  CASE("large/contiguous channels-last", contiguous(a), a = channels_last(8, 64, 56, 56));
  CASE("large/to bfloat16", to(a, kBFloat16), a = matrix());
  CASE("large/to int64", to(a, kInt64), a = matrix());
  CASE("large/zeros", zeros({kRows, kColumns}));
  CASE("large/arange", arange(kRows * kColumns));
  CASE("large/rand", rand({kRows, kColumns}));
  CASE("large/randn", randn({kRows, kColumns}));
  CASE("large/embedding", embedding(w, i), w = randn({30'000, 384}), i = indices({8, 512}, 30'000));
  CASE("large/gather rows", gather(a, 1, i), a = matrix(), i = indices({kRows, 700}, kColumns));
  CASE("large/gather columns", gather(a, 0, i), a = matrix(), i = indices({700, kColumns}, kRows));
  CASE("large/index rows", index(a, {i}), a = matrix(), i = indices({800}, kRows));
  CASE("large/index elements", index(a, {i, j}), a = matrix(), i = indices({500, 1}, kRows),
       j = indices({900}, kColumns));
}

void add_reduction_cases() {
  CASE("large/sum", sum(a), a = matrix());
  CASE("large/sum rows", sum(a, {1}), a = matrix());
  CASE("large/sum columns", sum(a, {0}), a = matrix());
  CASE("large/sum stepped", sum(a, {1}), a = stepped(kRows, kColumns));
  CASE("large/sum bfloat16", sum(a, {1}), a = to(matrix(), kBFloat16));
  CASE("large/mean images", mean(a, {2, 3}), a = randn({16, 512, 7, 7}));
  CASE("large/mean channels-last", mean(a, {2, 3}), a = channels_last(8, 96, 28, 28));
  CASE("large/any", any(a, 1), a = gt(matrix(), 5));
  CASE("large/softmax rows", softmax(a, 1), a = matrix());
  CASE("large/softmax short rows", softmax(a, 1), a = randn({50'000, 20}));
  CASE("large/softmax columns", softmax(a, 0), a = matrix());
  CASE("large/softmax transposed", softmax(a, 1), a = transposed(kRows, kColumns));
  CASE("large/layer_norm", layer_norm(a, {768}, w, b), a = randn({4, 500, 768}), w = randn({768}),
       b = randn({768}));
  CASE("large/layer_norm transposed", layer_norm(a, {kColumns}), a = transposed(kRows, kColumns));
  CASE("large/batch_norm", batch_norm(a, w, w, w, v, false, 0.1, 1e-5, false),
       a = randn({8, 64, 56, 56}), w = randn({64}), v = positive({64}));
  CASE("large/batch_norm channels-last", batch_norm(a, w, w, w, v, false, 0.1, 1e-5, false),
       a = channels_last(8, 64, 56, 56), w = randn({64}), v = positive({64}));
}

void add_product_cases() {
  CASE("large/mm 1000", mm(a, b), a = randn({1000, 1000}), b = randn({1000, 1000}));
  CASE("large/mm 200", mm(a, b), a = randn({200, 200}), b = randn({200, 200}));
  CASE("large/mm transposed", mm(a, b), a = transposed(500, 700), b = transposed(700, 300));
  CASE("large/mm stepped", mm(a, b), a = stepped(500, 700), b = randn({700, 300}));
  CASE("large/mm float64", mm(a, a), a = to(randn({400, 400}), kFloat64));
  CASE("large/mm bfloat16", mm(a, a), a = to(randn({600, 600}), kBFloat16));
  CASE("large/addmm", addmm(c, a, b), c = randn({600}), a = randn({256, 800}),
       b = randn({800, 600}));
  CASE("large/bmm", bmm(a, b), a = randn({24, 128, 64}), b = randn({24, 64, 128}));
  CASE("large/linear", linear(a, w, b), a = randn({2, 128, 768}), w = randn({1536, 768}),
       b = randn({1536}));
  CASE("large/linear one row", linear(a, w), a = randn({1, 1024}), w = randn({3000, 1024}));
  CASE("large/attention", scaled_dot_product_attention(q, k, k), q = randn({2, 12, 256, 64}),
       k = randn({2, 12, 256, 64}));
  CASE("large/attention masked", scaled_dot_product_attention(q, q, q, m),
       q = transpose(randn({2, 200, 12, 32}), 1, 2), m = mask({2, 1, 200, 200}));
  CASE("large/attention causal", scaled_dot_product_attention(q, q, q, {}, 0, true),
       q = randn({1, 8, 512, 64}));
}

void add_window_cases() {
  CASE("large/conv 3x3", conv2d(a, w, b, 1, 1), a = randn({4, 64, 56, 56}),
       w = randn({64, 64, 3, 3}), b = randn({64}));
  CASE("large/conv 3x3 channels-last", conv2d(a, w, {}, 1, 1), a = channels_last(4, 128, 28, 28),
       w = channels_last(128, 128, 3, 3));
  CASE("large/conv 7x7 stride 2", conv2d(a, w, {}, 2, 3), a = randn({2, 3, 224, 224}),
       w = randn({64, 3, 7, 7}));
  CASE("large/conv 1x1", conv2d(a, w), a = randn({4, 240, 14, 14}), w = randn({120, 240, 1, 1}));
  CASE("large/conv depthwise", conv2d(a, w, {}, 1, 2, 1, 96), a = randn({4, 96, 28, 28}),
       w = randn({96, 1, 5, 5}));
  CASE("large/conv transposed", convolution(a, w, {}, {2, 2}, {1, 1}, {1, 1}, true, {0, 0}, 1),
       a = randn({2, 64, 28, 28}), w = randn({64, 32, 4, 4}));
  CASE("large/max_pool2d", max_pool2d(a, 3, 2, 1), a = randn({2, 64, 112, 112}));
  CASE("large/max_pool2d channels-last", max_pool2d(a, 3, 2, 1),
       a = channels_last(2, 64, 112, 112));
  CASE("large/max_pool2d_with_indices", max_pool2d_with_indices(a, 2),
       a = randn({2, 64, 112, 112}));
  CASE("large/adaptive_avg_pool2d", adaptive_avg_pool2d(a, {7, 7}), a = randn({4, 256, 30, 30}));
  CASE("large/adaptive_avg_pool2d channels-last", adaptive_avg_pool2d(a, {7, 7}),
       a = channels_last(4, 256, 30, 30));
}

}  // namespace

void add_large_cases() {
  add_pointwise_cases();
  add_movement_cases();
  add_reduction_cases();
  add_product_cases();
  add_window_cases();
}

}  // namespace side
