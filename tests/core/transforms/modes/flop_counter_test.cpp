// The totals are those of PyTorch 2.14's FlopCounterMode, unless a test says otherwise.
#include <support/tensors.hpp>

namespace opdock::test {
namespace {

using testing::ElementsAre;
using testing::Pair;
using Function = std::function<Tensor(TensorList)>;
using Shapes = std::vector<std::vector<int64_t>>;

/// Of the forward pass, and of both passes with a gradient for each input.
std::pair<int64_t, int64_t> flops_of(const Function& function, const Shapes& shapes) {
  std::vector<Tensor> inputs;
  for (const std::vector<int64_t>& sizes : shapes)
    inputs.push_back(set_requires_grad(zeros(sizes), true));
  FlopCounter counter;
  const UseMode use(counter);
  const Tensor loss = sum(function(inputs));
  const int64_t forward = counter.total();
  backward(loss);
  return {forward, counter.total()};
}

TEST(FlopCounter, CountsMatrixProducts) {
  EXPECT_THAT(flops_of([](TensorList x) { return matmul(x[0], x[1]); }, {{2, 5, 3, 4}, {5, 4, 6}}),
              Pair(1440, 4320));
  EXPECT_THAT(flops_of([](TensorList x) { return addmm(x[0], x[1], x[2]); }, {{5}, {3, 4}, {4, 5}}),
              Pair(120, 360));
  EXPECT_THAT(
      flops_of([](TensorList x) { return linear(x[0], x[1], x[2]); }, {{2, 3, 4}, {5, 4}, {5}}),
      Pair(240, 720));
}

TEST(FlopCounter, CountsConvolutions) {
  const auto strided = [](TensorList x) { return conv2d(x[0], x[1], {}, 2, 1); };
  EXPECT_THAT(flops_of(strided, {{2, 4, 9, 9}, {6, 4, 3, 3}}), Pair(21600, 64800));
  const auto transposed = [](TensorList x) {
    return convolution(x[0], x[1], {}, 2, 0, 1, true, 0, 1);
  };
  EXPECT_THAT(flops_of(transposed, {{2, 4, 5, 5}, {4, 6, 3, 3}}), Pair(21600, 64800));
  // PyTorch has 84672, since it counts the weight's gradient as if there were no groups.
  const auto grouped = [](TensorList x) { return conv2d(x[0], x[1], {}, 1, 0, 1, 2); };
  EXPECT_THAT(flops_of(grouped, {{2, 4, 9, 9}, {6, 2, 3, 3}}), Pair(21168, 3 * 21168));
  const auto fixed_input = [](TensorList x) { return conv2d(zeros({2, 4, 9, 9}), x[0], {}, 2, 1); };
  EXPECT_THAT(flops_of(fixed_input, {{6, 4, 3, 3}}), Pair(21600, 2 * 21600));
}

TEST(FlopCounter, CountsAttention) {
  const auto attention = [](TensorList x) {
    return scaled_dot_product_attention(x[0], x[1], x[2]);
  };
  // The backward pass runs the decomposition again, where PyTorch's keeps the probabilities.
  EXPECT_THAT(flops_of(attention, {{2, 3, 5, 8}, {2, 3, 7, 8}, {2, 3, 7, 4}}),
              Pair(5040, 15120 + 5040));
}

TEST(FlopCounter, CountsFakesOfAnySizeAndAddsNoGuard) {
  FlopCounter counter;
  const UseMode use(counter);
  const std::shared_ptr<ShapeEnv> env = ShapeEnv::make();
  const Tensor x = FakeConverter(env)(zeros({3, 4}));
  mm(x, t(x));
  EXPECT_EQ(counter.total(), 72);
  EXPECT_THAT(env->guards(), testing::IsEmpty());

  const FakeMode fakes;
  const Tensor large = empty({100'000, 100'000});
  mm(large, large);
  EXPECT_EQ(counter.total(), 2'000'000'000'000'072);
}

TEST(FlopCounter, CountsVariantsAndDefinedOperatorsButNoFailedCall) {
  const Tensor x = ones({2, 2});
  FlopCounter counter;
  counter.define(ops::aten::relu, [](ListRef<ValueRef> args, std::span<const Value> /*results*/) {
    return args[0].tensor().numel();
  });
  const UseMode use(counter);
  relu_(mm_out(empty({2, 2}), x, x));
  exp(x);
  EXPECT_ERROR(mm(x, ones({3, 3})), "inner sizes");
  EXPECT_THAT(counter.by_operator(), ElementsAre(Pair("aten::mm", 16), Pair("aten::relu", 4)));
}

}  // namespace
}  // namespace opdock::test
