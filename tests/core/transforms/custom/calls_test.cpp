// Calls of the operators that plugins define: kernels, shape rules and decompositions.
#include <opdock/device.hpp>

#include <echo/ops.hpp>
#include <mirror/ops.hpp>

#include <cmath>

#include "fixture.hpp"

namespace opdock::test {
namespace {

TEST_F(Custom, APointwiseKernelGetsPromotedInputs) {
  const uint64_t before = expansions("fused::leaky");
  EXPECT_THAT(elements(fused::leaky(tensor<float>({-4, 2}))), ElementsAre(-1, 2));
  const Tensor promoted = fused::leaky(tensor<int64_t>({-4, 2}), 0.5);
  EXPECT_EQ(promoted.dtype(), kFloat32);
  EXPECT_THAT(elements(promoted), ElementsAre(-2, 2));
  EXPECT_EQ(describe(fused::leaky(empty({0, 3}))), "float32[0, 3]");
  EXPECT_EQ(expansions("fused::leaky"), before);
}

TEST_F(Custom, TheDefinitionServesWhereNoKernelDoes) {
  EXPECT_THAT(elements(fused::leaky(tensor<double>({-1, 2}), 0.1)), ElementsAre(-0.1, 2));
  const Tensor half = fused::leaky(t(to(counting({2, 3}) - 2, kFloat16)));
  EXPECT_EQ(half.dtype(), kFloat16);
  EXPECT_THAT(listed(half.strides()), ElementsAre(1, 3));
  EXPECT_THAT(elements(half), ElementsAre(-0.5, 1, -0.25, 2, 0, 3));
}

TEST_F(Custom, ADefinitionHasTheArithmeticOfC) {
  const Tensor a = tensor<int32_t>({-7, 1, INT32_MAX});
  const Tensor b = tensor<int32_t>({2, 1, INT32_MAX - 2});
  EXPECT_THAT(elements(fused::blend(a, b)), ElementsAre(-2, 1, INT32_MAX - 1));
  EXPECT_THAT(elements(fused::blend(a, b, "sign")), ElementsAre(-1, 0, 1));
  EXPECT_THAT(elements(fused::blend(tensor<float>({1, 4}), wrap(2))), ElementsAre(1.5, 3));
  EXPECT_THAT(
      elements(fused::blend(tensor<float>({NAN, 1, 1}), tensor<float>({1, NAN, 2}), "most")),
      ElementsAre(testing::IsNan(), testing::IsNan(), 2));
  EXPECT_ERROR(fused::blend(a, b, "hlaf"), "fused::blend: unknown how \"hlaf\"");
  EXPECT_ERROR(fused::blend(to(a, kInt64), b), "it is not defined for int64");
}

TEST_F(Custom, VariantsWriteToTheCallersTensor) {
  for (const DType dtype : {kFloat32, kFloat64}) {
    const Tensor x = to(tensor<float>({-4, 2}), dtype);
    const Tensor out = zeros({2, 2}, dtype);
    fused::leaky_out(select(out, 1, 0), x, 2);
    EXPECT_THAT(elements(out), ElementsAre(-8, 0, 2, 0));
    EXPECT_TRUE(fused::leaky_(x).is_same(x));
    EXPECT_THAT(elements(x), ElementsAre(-1, 2));
    EXPECT_ERROR(fused::leaky_out(out, x), "their sizes must match");
  }
}

TEST_F(Custom, KernelAndDecompositionAgree) {
  for (const DType dtype : {kFloat32, kFloat64, kBFloat16}) {
    const Tensor input = t(to(counting({2, 2}), dtype));
    const Tensor weight = to(tensor<float>({2, 3}), dtype);
    const Tensor result = fused::scale_shift(input, weight, weight);
    EXPECT_EQ(result.dtype(), dtype);
    EXPECT_TRUE(result.is_contiguous());
    EXPECT_THAT(elements(result), ElementsAre(2, 9, 4, 12));
    EXPECT_THAT(elements(fused::scale_shift(input, weight)), ElementsAre(0, 6, 2, 9));
    EXPECT_THAT(elements(fused::row_squares(input)), ElementsAre(4, 10));
    EXPECT_THAT(elements(fused::block(neg(input), weight)), ElementsAre(0, -3, -1, -4.5));
  }
}

TEST_F(Custom, SeveralResultsAreNewTensors) {
  for (const DType dtype : {kFloat32, kInt64}) {
    const Tensor x = to(counting({4}), dtype);
    const auto [low, high] = fused::halves(x);
    EXPECT_THAT(elements(low), ElementsAre(0, 1));
    EXPECT_THAT(elements(high), ElementsAre(2, 3));
    EXPECT_FALSE(low.shares_storage(x) || high.shares_storage(x) || low.shares_storage(high));
  }
}

TEST_F(Custom, PatternsCheckTheArguments) {
  const Tensor x = ones({2, 3});
  EXPECT_ERROR(fused::scale_shift(x, ones({1})),
               "fused::scale_shift: weight has the sizes [1]; it must have [k], where k is 3");
  EXPECT_ERROR(fused::scale_shift(x, ones({3}), ones({3, 1})), "bias has the sizes [3, 1]");
  EXPECT_ERROR(fused::scale_shift(ones({}), ones({1})),
               "input has the sizes []; it must have [A, k]");
  EXPECT_ERROR(fused::scale_shift(x, ones({3}, kFloat64)),
               "input is float32 and weight is float64");
  EXPECT_ERROR(fused::halves(ones({3})), "it needs n % 2 == 0, where n is 3");
  EXPECT_ERROR(fused::secret(x, -1), "the result [count, rank(A)] would have the sizes [-1, 2]");
  EXPECT_ERROR(fused::miscounted(ones({2})),
               "its decomposition gives float32[2] and its shape rule float32[3]");
}

TEST_F(Custom, AnOperatorMayHaveOnlyAKernel) {
  const Tensor result = fused::secret(ones({4, 5}), 1);
  EXPECT_EQ(describe(result), "int32[1, 2]");
  EXPECT_THAT(elements(result), ElementsAre(1, 1));
  const UseBackends reference(backends("reference"));
  EXPECT_ERROR(fused::secret(ones({4, 5}), 1), "has no kernel for it");
  EXPECT_THAT(elements(fused::leaky(tensor<float>({-4, 2}))), ElementsAre(-1, 2));
}

TEST(CustomInC, ATypedKernelGetsEachKindOfArgument) {
  const UseBackends use(backends(ECHO_PLUGIN));
  EXPECT_THAT(elements(echo::arguments({ones({1}), ones({7})}, true, {1, 9}, 2.5)),
              ElementsAre(7, 1, 9, 2.5, -1, 1));
  EXPECT_THAT(elements(echo::arguments(ones({2}), false, 3, 4, 0.5, "a")),
              ElementsAre(2, 0, 3, 4, 0.5, 0));
}

TEST(CustomOnADevice, ItsKernelRunsThere) {
  const UseBackends use(Config{.backends = {{MIRROR_PLUGIN}}, .fallback = FallbackPolicy::kError});
  const Device device = Router::current().backends().front()->device;
  const Tensor result = mirror::reversed(transfer(counting({3}), device));
  EXPECT_EQ(result.device(), device);
  EXPECT_THAT(elements(result), ElementsAre(2, 1, 0));
}

TEST(CustomOnADevice, AnotherPluginsOperatorDecomposesThere) {
  const UseBackends use(
      Config{.backends = {{"sim"}, {FUSED_PLUGIN}}, .fallback = FallbackPolicy::kError});
  const Tensor result = fused::block(full({1, 2}, -2.0), arange(2.0));
  EXPECT_FALSE(result.is_on_host());
  EXPECT_THAT(elements(result), ElementsAre(0, -1));
  EXPECT_THAT(elements(fused::row_squares(full({1, 2}, 3.0))), ElementsAre(18));
}

}  // namespace
}  // namespace opdock::test
