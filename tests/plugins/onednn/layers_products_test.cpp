// Sizes on both sides of every tile, panel and threshold of the matrix products and attention.
#include <array>

#include "layers_fixture.hpp"

namespace opdock::layers_test {
namespace {

Tensor by_columns(const Tensor& matrices) {
  return transpose(contiguous(transpose(matrices, -1, -2)), -1, -2);
}

void check_products(int64_t rows, int64_t depth, int64_t columns, DType dtype = kFloat32) {
  SCOPED_TRACE(testing::Message() << rows << "x" << depth << "x" << columns);
  const auto numbers = [&](IntList sizes) {
    return is_floating(dtype) ? randn(sizes, dtype)
                              : to(to(mul(randn(sizes), 1000), kInt64), dtype);
  };
  const Tensor a = numbers({rows, depth});
  const Tensor b = numbers({depth, columns});
  const Tensor c = numbers({rows, columns});
  const Tensor weight = contiguous(t(b));
  EXPECT_AGREEMENT(mm(a, b));
  EXPECT_AGREEMENT(linear(a, weight, select(c, 0, 0)));
  EXPECT_AGREEMENT(linear(a, frozen(weight), select(c, 0, 0)));
  EXPECT_AGREEMENT(addmm(c, by_columns(a), b, 2, -3));
  EXPECT_AGREEMENT(addmm_out(spaced(c), slice(c, 1, 0, 1), spaced(a), spaced(b)));
}

TEST_F(Layers, ProductsOfEveryTileShape) {
  for (const int64_t rows : {1, 3, 4, 8, 11, 14, 25}) {
    for (const int64_t columns : {1, 3, 8, 9, 32, 47, 65}) {
      for (const int64_t depth : {0, 3, 18}) check_products(rows, depth, columns);
    }
  }
}

TEST_F(Layers, ProductsAcrossPanelsThreadsAndOnednn) {
  const std::array<int64_t, 3> sizes[] = {
      {7, 128, 9},   {7, 129, 9},   {2, 4500, 5},  {36, 36, 36},    {38, 38, 38},   {1, 300, 700},
      {700, 300, 1}, {200, 40, 70}, {5, 260, 900}, {130, 131, 132}, {210, 200, 220}};
  for (const auto& [rows, depth, columns] : sizes) check_products(rows, depth, columns);
}

TEST_F(Layers, ProductsOfOtherDtypes) {
  for (const DType dtype : {kFloat16, kBFloat16, kFloat64, kInt8, kInt32, kInt64}) {
    check_products(2, 19, 11, dtype);
    check_products(5, 19, 11, dtype);
    check_products(100, 106, 102, dtype);
  }
}

TEST_F(Layers, StacksThatRepeatAMatrix) {
  for (const int64_t size : {5, 130}) {
    const Tensor a = randn({3, size, size + 1});
    const Tensor b = randn({3, size + 1, size + 2});
    const auto repeated = [](const Tensor& stack) {
      return expand(frozen(slice(stack, 0, 0, 1)), stack.sizes());
    };
    EXPECT_AGREEMENT(bmm(a, b));
    EXPECT_AGREEMENT(bmm(by_columns(a), by_columns(b)));
    EXPECT_AGREEMENT(bmm(repeated(a), b));
    EXPECT_AGREEMENT(bmm(a, repeated(b)));
    EXPECT_AGREEMENT(bmm(repeated(a), repeated(b)));
    EXPECT_AGREEMENT(linear(transpose(a, 0, 1), t(select(b, 0, 0))));
  }
}

TEST_F(Layers, ZeroBetaReadsNoAddend) {
  for (const int64_t size : {2, 208}) {
    const Tensor unread = full({size, size}, NAN);
    const Tensor a = randn({size, size});
    EXPECT_AGREEMENT(addmm(unread, a, a, 0));
    EXPECT_AGREEMENT(addmm_out(clone(unread), unread, a, frozen(a), 0, 2));
  }
}

TEST_F(Layers, AttentionInBlocks) {
  const std::array<int64_t, 2> sizes[] = {{1, 7}, {5, 0}, {16, 16}, {50, 130}, {200, 70}};
  for (const auto& [queries, keys] : sizes) {
    SCOPED_TRACE(testing::Message() << queries << " queries and " << keys << " keys");
    const Tensor q = transpose(randn({2, queries, 4, 20}), 1, 2);
    const Tensor k = randn({2, 2, keys, 20});
    const Tensor v = randn({1, 2, keys, 9});
    const Tensor kept = gt(rand({2, 1, queries, keys}), 0.3);
    copy_(select(kept, 2, queries - 1), zeros({1}));
    const auto attend = [&](DType dtype, const Tensor& mask, bool causal) {
      return scaled_dot_product_attention(to(q, dtype), to(k, dtype), to(v, dtype), mask, 0, causal,
                                          std::nullopt, true);
    };
    const Tensor terms = spaced(randn({queries, keys}));
    EXPECT_AGREEMENT(attend(kFloat32, {}, false));
    EXPECT_AGREEMENT(attend(kFloat32, {}, true));
    EXPECT_AGREEMENT(attend(kFloat32, terms, false));
    for (const DType dtype : {kFloat32, kBFloat16, kFloat64}) {
      EXPECT_AGREEMENT(attend(dtype, kept, false));
    }
  }
}

}  // namespace
}  // namespace opdock::layers_test
