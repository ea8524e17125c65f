// grad, backward and the scopes, on programs with no writes.
#include <cmath>

#include "values.hpp"

namespace opdock::test {
namespace {

using testing::ElementsAre;

TEST(Grad, AddsUpEveryPath) {
  const Tensor x = leaf({1, 2, 3});
  const Tensor y = x * x;
  EXPECT_THAT(slopes(y * x + y + x + x, x), ElementsAre(7, 18, 35));
}

TEST(Grad, StopsAtAnyTensor) {
  const Tensor x = leaf({1, 2});
  const Tensor y = x * 3;
  const Tensor loss = sum(y * y);
  const std::vector<Tensor> found = grad(loss, {y, x, y, loss});
  EXPECT_THAT(elements(found[0]), ElementsAre(6, 12));
  EXPECT_THAT(elements(found[1]), ElementsAre(18, 36));
  EXPECT_THAT(elements(found[2]), ElementsAre(6, 12));
  EXPECT_THAT(elements(found[3]), ElementsAre(1));
  EXPECT_FALSE(accumulated_grad(x).defined());
}

TEST(Grad, WeighsSeveralOutputs) {
  const Tensor x = leaf({1, 2});
  const Tensor y = x * x;
  const Tensor found =
      grad({y, sum(y), y}, x, {.grad_outputs = {constant({10, 100}), {}, ones({2})}})[0];
  EXPECT_THAT(elements(found), ElementsAre(24, 408));
}

TEST(Grad, UndoesBroadcastsAndPromotions) {
  const Tensor column = set_requires_grad(ones({2, 1}));
  const Tensor single = set_requires_grad(scalar_tensor(2, kFloat16));
  const Tensor wide = set_requires_grad(ones({4, 2, 3}, kFloat64));
  const std::vector<Tensor> found = grad(sum(column * wide * single), {column, single, wide});
  EXPECT_EQ(describe(found[0]), "float32[2, 1]");
  EXPECT_THAT(elements(found[0]), ElementsAre(24, 24));
  EXPECT_EQ(describe(found[1]), "float16[]");
  EXPECT_THAT(elements(found[1]), ElementsAre(24));
  EXPECT_THAT(elements(found[2]), testing::Each(2));
}

TEST(Grad, ComputesOnlyWhatIsNeeded) {
  const Tensor x = leaf({1});
  const Tensor w = leaf({2});
  const Tensor y = x * exp(w);
  Calls calls;
  grad(y, x, {.retain_graph = true});
  EXPECT_EQ(calls.take(), "ones_like mul.Tensor ");
  grad(y, w);
  EXPECT_EQ(calls.take(), "ones_like mul.Tensor mul.Tensor ");
}

TEST(Grad, GivesConstantsUnlessItCreatesAGraph) {
  const Tensor x = leaf({1});
  const Tensor seed = leaf({5});
  EXPECT_FALSE(requires_grad(grad(x + 1, x, {.grad_outputs = {seed}})[0]));
  const Tensor found = grad(x * 3, x, {.grad_outputs = {seed}, .create_graph = true})[0];
  EXPECT_THAT(slopes(found, seed), ElementsAre(3));
}

TEST(Grad, RepeatsToAnyOrder) {
  const Tensor x = leaf({0.5});
  Tensor y = exp(x * x);
  const double e = std::exp(0.25);
  for (const double expected : {e, 3 * e, 7 * e}) {
    y = grad(y, x, {.create_graph = true})[0];
    EXPECT_DOUBLE_EQ(y.item().to_double(), expected);
  }
}

TEST(Grad, GivesSecondDerivativesOfMatmul) {
  const Tensor a = set_requires_grad(tensor<double>({1, 2, 3, 4}, {2, 2}));
  const Tensor v = leaf({1, -1});
  const Tensor slope = grad(matmul(v, matmul(a, v)), v, {.create_graph = true})[0];
  EXPECT_THAT(elements(slope), ElementsAre(-3, -3));
  EXPECT_THAT(slopes(slope, v), ElementsAre(7, 13));
  EXPECT_THAT(slopes(slope, a), ElementsAre(2, 0, 0, -2));
}

TEST(Grad, FreesSavedTensorsUnlessItRetainsThem) {
  const Tensor x = leaf({3});
  const Tensor y = x * x;
  EXPECT_THAT(slopes(y, x), ElementsAre(6));
  EXPECT_THAT(elements(grad(y, x)[0]), ElementsAre(6));
  EXPECT_ERROR(grad(y, x), "the gradient of aten::mul.Tensor: an earlier backward freed");
}

TEST(Grad, RefusesWhatHasNoGradient) {
  const Tensor x = leaf({1, 2});
  const Tensor unused = leaf({1});
  const Tensor y = x * 2;
  EXPECT_ERROR(grad(y, x), "output 0 is a vector of 2; sum it");
  EXPECT_ERROR(grad(y, x, {.grad_outputs = {ones({3})}}), "their sizes must match");
  EXPECT_ERROR(grad(y, x, {.grad_outputs = {y, y}}), "give one for each");
  EXPECT_ERROR(grad(sum(y), {x, unused}), "no output depends on input 1");
  EXPECT_FALSE(grad(sum(y), {x, unused}, {.allow_unused = true})[1].defined());
  EXPECT_FALSE(grad(constant({1}), x, {.allow_unused = true})[0].defined());
  EXPECT_ERROR(grad(sum(y), constant({1})), "input 0 requires no gradient");
  EXPECT_ERROR(backward(constant({1})), "output 0 requires no gradient");
  EXPECT_ERROR(grad(sum(y), Tensor()), "input 0 is None");
  EXPECT_ERROR(set_requires_grad(arange(3)), "a tensor of int64 has no gradient");
  EXPECT_ERROR(set_requires_grad(y, false), "only a leaf can stop");
  EXPECT_ERROR(accumulated_grad(y), "only a leaf accumulates");
  EXPECT_TRUE(is_grad_enabled());
}

TEST(Grad, PassesNoMaskOrIndex) {
  const Tensor x = leaf({1, -2});
  for (const Tensor& result : {gt(x, 0), to(x, kInt64), zeros_like(x), detach(x)}) {
    EXPECT_FALSE(requires_grad(result));
  }
  EXPECT_THAT(slopes(index(x, {tensor<int64_t>({1, 1, 0})}), x), ElementsAre(1, 2));
}

TEST(Backward, AccumulatesOnLeaves) {
  const Tensor x = leaf({1, 2});
  backward(sum(x * x));
  const Tensor first = accumulated_grad(x);
  backward(x * 10, {.grad_outputs = {constant({1, 2})}});
  EXPECT_THAT(elements(first), ElementsAre(2, 4));
  EXPECT_THAT(elements(take_grad(x)), ElementsAre(12, 24));
  EXPECT_FALSE(accumulated_grad(x).defined());
}

TEST(Backward, GivesEachLeafElementsOfItsOwn) {
  const Tensor a = leaf({1, 2});
  const Tensor b = leaf({3, 4});
  const Tensor seed = constant({5, 6});
  backward(a + b, {.grad_outputs = {seed}});
  mul_(accumulated_grad(a), 2);
  EXPECT_THAT(elements(take_grad(b)), ElementsAre(5, 6));
  EXPECT_THAT(elements(seed), ElementsAre(5, 6));
  backward(sum(b));
  EXPECT_THAT(elements(add_(accumulated_grad(b), seed)), ElementsAre(6, 7));
  EXPECT_ERROR(add_(accumulated_grad(b), b), "to an accumulated gradient");
}

TEST(Backward, ChangesNoLeafIfItFails) {
  const Tensor a = leaf({1});
  const Tensor b = leaf({2});
  const Tensor factor = constant({3});
  const Tensor early = a * factor;
  add_(factor, 1);
  EXPECT_ERROR(backward(early + b), "changed in place");
  EXPECT_FALSE(accumulated_grad(b).defined());
}

TEST(Leaves, CanBeFrozenAndThawed) {
  const Tensor x = leaf({2});
  EXPECT_TRUE(is_leaf(x));
  EXPECT_FALSE(is_leaf(view(x, {1})));
  EXPECT_FALSE(requires_grad(set_requires_grad(x, false) * 2));
  EXPECT_THAT(slopes(set_requires_grad(x) * 2, x), ElementsAre(2));
}

TEST(Leaves, AreNotWhatStartHistoryMakes) {
  const Tensor x = constant({3});
  start_history(x);
  EXPECT_FALSE(is_leaf(x));
  EXPECT_THAT(slopes(x * x, x), ElementsAre(6));
  backward(mul_(x, 2));
}

TEST(Scopes, NestAndEndOnAnException) {
  const Tensor x = leaf({1});
  try {
    const NoGrad off;
    EXPECT_FALSE(requires_grad(x * 2));
    {
      const EnableGrad on;
      EXPECT_TRUE(requires_grad(x * 2));
    }
    EXPECT_FALSE(is_grad_enabled());
    mm(x, x);
  } catch (const Error&) {
    EXPECT_TRUE(requires_grad(x * 2));
  }
}

TEST(Grad, RefusesASecondDerivativeThroughAnOperatorsOtherResults) {
  const Tensor x = set_requires_grad(ones({2, 1}));
  const Tensor y = std::get<0>(
      _native_batch_norm_legit_functional(x, {}, {}, ones({1}), ones({1}), false, 0.1, 1e-5));
  EXPECT_ERROR(slopes(grad(sum(y * y), x, {.create_graph = true})[0], x), "no second derivative");
}

TEST(Backward, LaysEachSumOutLikeItsLeaf) {
  const Tensor plain = set_requires_grad(ones({2, 3}));
  const Tensor turned = set_requires_grad(t(ones({3, 2})));
  for (int pass = 0; pass < 2; ++pass) {
    backward(sum(mm(ones({4, 3}), t(plain))) + sum(mm(ones({4, 2}), turned)));
    EXPECT_THAT(listed(accumulated_grad(plain).strides()), ElementsAre(3, 1));
    EXPECT_THAT(listed(accumulated_grad(turned).strides()), ElementsAre(1, 2));
  }
}

}  // namespace
}  // namespace opdock::test
