// Views and in-place writes.
#include "values.hpp"

namespace opdock::test {
namespace {

using testing::ElementsAre;

constexpr const char* kChanged = "which was changed in place after the call";

TEST(Writes, GoOnFromTheOldValue) {
  const Tensor x = leaf({1, -2});
  const Tensor y = x * 3;
  relu_(add_(mul_(y, x), -4));
  EXPECT_THAT(slopes(y, x), ElementsAre(0, -12));
}

TEST(Writes, KeepArgumentsThatTheyOverwrite) {
  const Tensor x = leaf({2, 3});
  const Tensor y = clone(x);
  mul_(y, y);
  mul_(select(y, 0, 0), select(y, 0, 1));
  EXPECT_THAT(slopes(y, x), ElementsAre(36, 30));
  const Tensor slope = grad(sum(y), x, {.create_graph = true})[0];
  EXPECT_THAT(slopes(slope, x), ElementsAre(42, 34));
}

TEST(Writes, ReachTheBaseThroughViewsOfViews) {
  const Tensor x = leaf({1, 2, 3, 4, 5, 6});
  const Tensor w = leaf({10});
  const Tensor base = clone(x);
  mul_(slice(select(t(view(base, {2, 3})), 1, 1), 0, 0, 3, 2), w);
  EXPECT_THAT(slopes(base, x), ElementsAre(1, 1, 1, 10, 1, 10));
  EXPECT_THAT(slopes(base, w), ElementsAre(10));
}

TEST(Writes, ReachViewsThatWereMadeBefore) {
  const Tensor x = leaf({1, 2, 3});
  const Tensor base = clone(x);
  const Tensor left = slice(base, 0, 0, 2);
  const Tensor right = slice(base, 0, 1, 3);
  const Tensor repeated = expand(select(base, 0, 1), {5});
  mul_(left, 10);
  EXPECT_THAT(slopes(right, x), ElementsAre(0, 10, 1));
  mul_(base, 2);
  EXPECT_THAT(slopes(left, x), ElementsAre(20, 20, 0));
  EXPECT_THAT(slopes(repeated, x), ElementsAre(0, 100, 0));
}

TEST(Writes, GiveAConstantAndItsViewsAHistory) {
  const Tensor x = leaf({1, 2});
  const Tensor base = zeros({4}, kFloat64);
  const Tensor sibling = slice(base, 0, 2, 4);
  const Tensor detached = detach(base);
  copy_(slice(base, 0, 1, 3), x * x);
  EXPECT_THAT(slopes(base, x), ElementsAre(2, 4));
  EXPECT_THAT(slopes(sibling, x), ElementsAre(0, 4));
  EXPECT_FALSE(requires_grad(detached));
  exp_(fill_(slice(base, 0, 0, 2), 0));
  EXPECT_THAT(slopes(base, x), ElementsAre(0, 4));
}

TEST(Writes, FillABufferPieceByPiece) {
  const Tensor x = leaf({2});
  const Tensor buffer = empty({3, 1}, kFloat64);
  Tensor power = x;
  for (const int64_t row : {1, 2, 0}) copy_(select(buffer, 0, row), power = power * x);
  EXPECT_THAT(slopes(buffer * tensor<double>({1, 100, 10000}, {3, 1}), x), ElementsAre(120432));
}

TEST(Writes, OfNoElementsChangeNothing) {
  const Tensor x = leaf({1, 2});
  const Tensor base = x * 3;
  mul_(slice(base, 0, 2, 2), slice(x, 0, 0, 0));
  EXPECT_THAT(slopes(base, x), ElementsAre(3, 3));
}

TEST(Writes, OfAConstantCutTheGradient) {
  const Tensor x = leaf({1, 2});
  const Tensor y = x * 3;
  eq_(select(y, 0, 0), select(x, 0, 0));
  EXPECT_THAT(slopes(y, x), ElementsAre(0, 3));
  EXPECT_THAT(slopes(fill_(y, 7), x), ElementsAre(0, 0));
  EXPECT_FALSE(requires_grad(copy_(zeros({2}, kInt64), x)));
}

TEST(Writes, CastTheGradient) {
  const Tensor x = leaf({1, 2});
  const Tensor narrow = ones({3, 2});
  mul_(select(narrow, 0, 1), x);
  const Tensor found = grad(sum(narrow), x)[0];
  EXPECT_EQ(found.dtype(), kFloat64);
  EXPECT_THAT(elements(found), ElementsAre(1, 1));
}

TEST(Writes, ToALeafNeedNoGrad) {
  const Tensor x = leaf({1, 2});
  const Tensor first = select(x, 0, 0);
  EXPECT_ERROR(add_(x, 1), "aten::add_.Scalar: cannot write to a leaf");
  EXPECT_ERROR(fill_(first, 1), "cannot write to a leaf");
  EXPECT_THAT(elements(x), ElementsAre(1, 2));
  {
    const NoGrad off;
    add_(x, x);
    add_(select(x, 0, 0), 1);
  }
  EXPECT_TRUE(is_leaf(x));
  EXPECT_THAT(slopes(first * first, x), ElementsAre(6, 0));
}

TEST(Writes, WithOutAreRefused) {
  const Tensor x = leaf({1, 2});
  const Tensor out = constant({0, 0});
  EXPECT_ERROR(add_out(out, x, x), "aten::add.out: out= has no gradient");
  EXPECT_ERROR(add_out(x * 2, out, out), "out= has no gradient");
  EXPECT_THAT(elements(lt_out(zeros({2}, kBool), x, x * x)), ElementsAre(0, 1));
  const NoGrad off;
  EXPECT_THAT(elements(add_out(out, x, x)), ElementsAre(2, 4));
}

TEST(Versions, CatchEveryKindOfWrite) {
  const Tensor x = leaf({1, 2});
  const std::function<void(const Tensor&)> writes[] = {
      [](const Tensor& y) { add_(y, 1); }, [](const Tensor& y) { add_(select(y, 0, 1), 1); },
      [](const Tensor& y) { add_(detach(y), 1); },
      [](const Tensor& y) { *y.mutable_data<double>() = 0; },
      [](const Tensor& y) {
        const NoGrad off;
        add_(y, 1);
      }};
  for (const auto& write : writes) {
    const Tensor y = exp(x);
    const Tensor of_result = sum(y);
    const Tensor of_argument = sum(log(y));
    write(y);
    EXPECT_ERROR(grad(of_result, x), std::string("aten::exp: it needs its result, ") + kChanged);
    EXPECT_ERROR(grad(of_argument, x), std::string("aten::log: it needs self, ") + kChanged);
  }
}

TEST(Versions, MatterOnlyToTheFormulasThatRun) {
  const Tensor x = leaf({1, 2});
  const Tensor w = leaf({3, 4});
  const Tensor y = x * 2;
  const Tensor product = y * w;
  const Tensor total = sum(y);
  add_(y, 1);
  EXPECT_THAT(slopes(product, x), ElementsAre(6, 8));
  EXPECT_THAT(slopes(total, x), ElementsAre(2, 2));
  EXPECT_ERROR(slopes(product, w), kChanged);
}

TEST(Detach, StartsAHistoryOfItsOwn) {
  const Tensor x = leaf({1, 2});
  const Tensor w = leaf({5});
  const Tensor y = x * 3;
  const Tensor alias = detach(y);
  mul_(y, 2);
  EXPECT_FALSE(requires_grad(alias));
  add_(select(alias, 0, 1), select(w, 0, 0));
  EXPECT_THAT(slopes(alias, w), ElementsAre(1));
  EXPECT_ERROR(slopes(alias, x), "no output depends");
  EXPECT_ERROR(slopes(y, w), "no output depends");
}

TEST(Detach, InPlaceEndsAHistory) {
  const Tensor x = leaf({2});
  const Tensor state = zeros({2}, kFloat64);
  for (int step = 0; step < 3; ++step) {
    add_(slice(state, 0, 1), x * x);
    EXPECT_THAT(elements(grad(sum(state), x)[0]), ElementsAre(4));
    const uint64_t version = state.version();
    EXPECT_FALSE(requires_grad(detach_(state)));
    EXPECT_EQ(state.version(), version);
  }
  EXPECT_FALSE(is_leaf(detach_(x)));
}

TEST(Views, MadeUnderNoGradAreConstants) {
  const Tensor x = leaf({1, 2});
  const Tensor y = x * 3;
  Tensor part;
  {
    const NoGrad off;
    part = slice(y, 0, 1);
  }
  mul_(y, 2);
  EXPECT_FALSE(requires_grad(part));
  EXPECT_ERROR(mul_(part, 2), "a view that was made under NoGrad");
  EXPECT_ERROR(mul_(select(part, 0, 0), 2), "a view that was made under NoGrad");
}

TEST(Views, OfOneBufferCanBeSeparateLeaves) {
  const Tensor flat = constant({1, 2, 3});
  const Tensor a = set_requires_grad(slice(flat, 0, 0, 2));
  const Tensor b = set_requires_grad(slice(flat, 0, 2, 3));
  EXPECT_FALSE(requires_grad(flat));
  backward(sum(a * b));
  EXPECT_THAT(elements(accumulated_grad(a)), ElementsAre(3, 3));
  EXPECT_THAT(elements(accumulated_grad(b)), ElementsAre(3));
}

TEST(Views, WithAnyStridesFindTheirElements) {
  const Tensor x = leaf({1, 2, 3, 4});
  const Tensor middle = slice(x * 1, 0, 1, 4);
  const Tensor windows = as_strided(middle, {2, 2}, {1, 1});
  EXPECT_THAT(slopes(windows, x), ElementsAre(0, 1, 2, 1));
  EXPECT_THAT(slopes(windows, middle), ElementsAre(1, 2, 1));
  EXPECT_THAT(slopes(as_strided(middle, {2}, {1}, 0), x), ElementsAre(1, 1, 0, 0));
}

TEST(Views, PassTheirGradientThroughTheBaseAfterAWrite) {
  const Tensor y = leaf({1, 1, 1}) * 1;
  const Tensor part = slice(y, 0, 1);
  mul_(part, 3);
  EXPECT_THAT(slopes(part * part, y), ElementsAre(0, 6, 6));
  const Tensor all = alias(y);
  mul_(all, 2);
  EXPECT_THAT(slopes(sum(all) + sum(y), y), ElementsAre(2, 2, 2));
  EXPECT_THAT(slopes(sum(all) + sum(y), all), ElementsAre(1, 1, 1));
}

TEST(Views, FollowABaseThatLostItsHistory) {
  const Tensor x = leaf({1, 2, 3});
  const Tensor y = x * 2;
  const Tensor head = slice(y, 0, 0, 2);
  EXPECT_ERROR(detach_(head), "a view cannot lose its history in place");
  mul_(detach_(y), x);
  EXPECT_THAT(slopes(head, x), ElementsAre(2, 4, 0));

  const Tensor old_leaf = leaf({1, 2, 3});
  const Tensor tail = slice(old_leaf, 0, 1);
  mul_(set_requires_grad(old_leaf, false), x);
  EXPECT_THAT(slopes(tail, x), ElementsAre(0, 2, 3));
}

TEST(Views, ThatAreOlderThanALeafCannotOverwriteIt) {
  const Tensor x = leaf({1, 2});
  for (const bool base_is_leaf : {true, false}) {
    const Tensor base = constant({1, 1});
    const Tensor view = alias(base);
    set_requires_grad(base_is_leaf ? base : view);
    EXPECT_ERROR(mul_(base_is_leaf ? view : base, x), "cannot write to a leaf");
  }
}

}  // namespace
}  // namespace opdock::test
