// Long graphs, graphs that could hold themselves, and graphs that threads share.
#include <thread>

#include "values.hpp"

namespace opdock::test {
namespace {

using testing::ElementsAre;

constexpr int kMillion = 1'000'000;

TEST(AMillionOperators, AreDifferentiated) {
  const Tensor x = leaf({1});
  Tensor y = x;
  for (int i = 0; i < kMillion; ++i) y = add(y, x);
  EXPECT_THAT(elements(grad(y, x)[0]), ElementsAre(kMillion + 1));
}

TEST(AMillionOperators, AreFreedWithTheTensorsThatTheySaved) {
  const Tensor x = leaf({1});
  Tensor y = x;
  for (int i = 0; i < kMillion; ++i) y = mul(y, x);
  y = {};
  EXPECT_EQ(x.impl()->references, 1);
}

TEST(AMillionOperators, MayBeViewsOrWrites) {
  const Tensor x = leaf({1, 1});
  Tensor y = x * 1;
  for (int i = 0; i < kMillion / 2; ++i) y = neg_(alias(y));
  EXPECT_THAT(slopes(y, x), ElementsAre(1, 1));
}

TEST(Graphs, EndWithTheirLastTensor) {
  const CustomFunction keeps_its_output{
      "exp", [](ForwardContext& context, TensorList x) { return context.saved = {exp(x[0])}; },
      [](const BackwardContext& context, TensorList grads) {
        return std::vector{grads[0] * context.saved[0]};
      }};
  const std::function<void(const Tensor&)> programs[] = {
      [](const Tensor& x) { exp(x); },
      [](const Tensor& x) { exp_(x * 1); },
      [](const Tensor& x) { sigmoid_(slice(x * 1, 0, 1)); },
      [](const Tensor& x) { tanh_(copy_(slice(zeros({5000}), 0, 0, 4096), x)); },
      [](const Tensor& x) {
        const Tensor y = x * 1;
        add_(y, y * y);
      },
      [](const Tensor& x) {
        const Tensor buffer = zeros({2, 4096});
        copy_(select(buffer, 0, 0), x);
        copy_(select(buffer, 0, 1), sin(select(buffer, 0, 0)));
      },
      [](const Tensor& x) { grad(sum(exp(x)), x, {.create_graph = true}); },
      [](const Tensor& x) { backward(sum(x * x), {.retain_graph = true}); },
      [&](const Tensor& x) { keeps_its_output(x); }};
  const size_t before = memory_stats().in_use;
  for (size_t i = 0; i < std::size(programs); ++i) {
    programs[i](set_requires_grad(ones({4096})));
    EXPECT_EQ(memory_stats().in_use, before) << "program " << i;
  }
}

TEST(Graphs, AreSharedByThreads) {
  constexpr int kThreads = 4;
  constexpr int kRounds = 200;
  const Tensor weight = leaf({1, 2});
  const Tensor shared = weight * weight;
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int i = 0; i < kThreads; ++i) {
      threads.emplace_back([&] {
        for (int round = 0; round < kRounds; ++round) {
          backward(sum(view(shared, {2, 1}) * view(weight, {2, 1})), {.retain_graph = true});
        }
      });
    }
  }
  EXPECT_THAT(elements(take_grad(weight)),
              ElementsAre(3 * kThreads * kRounds, 12 * kThreads * kRounds));
}

}  // namespace
}  // namespace opdock::test
