// Softmax and the norms, on rows shorter and longer than a vector, on one thread and on several.
#include "layers_fixture.hpp"

namespace opdock::layers_test {
namespace {

const int64_t kRowSizes[] = {1, 2, 3, 4, 5, 8, 9, 16, 17, 64, 100, 513, 5000};

TEST_F(Layers, SoftmaxAlongRowsAndColumns) {
  for (const int64_t size : kRowSizes) {
    SCOPED_TRACE(size);
    const Tensor x = mul(randn({11, size}), 4);
    const auto set = [&](int64_t row, int64_t first, double number) {
      copy_(slice(select(x, 0, row), 0, first), full({}, number));
    };
    set(1, size - 1, NAN);
    set(3, 0, -INFINITY);
    set(4, 1, -INFINITY);
    set(6, size - 1, INFINITY);
    EXPECT_AGREEMENT(softmax(x, 1));
    EXPECT_AGREEMENT(softmax(t(x), 0));
    EXPECT_AGREEMENT(softmax(x, 0));
    EXPECT_AGREEMENT(softmax(to(x, kFloat64), 1));
    EXPECT_AGREEMENT(_softmax_out(spaced(to(x, kBFloat16)), to(x, kBFloat16), 1, false));
  }
  const Tensor stack = randn({3, 50, 301});
  EXPECT_AGREEMENT(softmax(stack, 1));
}

TEST_F(Layers, LayerNormLosesNoDigitsToALargeMean) {
  for (const int64_t size : kRowSizes) {
    SCOPED_TRACE(size);
    const Tensor x = add(randn({11, size}), 40'000);
    copy_(select(x, 0, 2), full({}, 1e30));
    const Tensor weight = randn({size});
    const Tensor bias = spaced(randn({size}));
    const Tensor half = randn({11, size}, kFloat16);
    EXPECT_AGREEMENT(layer_norm(x, {size}, weight, bias));
    EXPECT_AGREEMENT(layer_norm(spaced(to(x, kFloat64)), {size}));
    EXPECT_AGREEMENT(layer_norm(half, {size}, weight));
    for (const Tensor& input : {slice(x, 0, 3), half}) {
      EXPECT_AGREEMENT(std::get<1>(native_layer_norm(input, {size}, {}, {}, 1e-5)));
      EXPECT_AGREEMENT(std::get<2>(native_layer_norm(input, {size}, {}, {}, 1e-5)));
    }
  }
}

TEST_F(Layers, BatchNormInBothOrders) {
  for (const Dims& sizes : {Dims{2, 3, 4, 5}, Dims{5, 19, 1, 1}, Dims{3, 37, 25, 23}}) {
    const Tensor x = add(randn(sizes), 40'000);
    const Tensor mean = add(randn({sizes[1]}), 40'000);
    const Tensor variance = add(rand({sizes[1]}), 0.5);
    const Tensor weight = spaced(randn({sizes[1]}));
    for (const Tensor& input : {x, channels_last(x), spaced(x), to(x, kFloat16)}) {
      EXPECT_AGREEMENT(batch_norm(input, weight, variance, mean, variance, false, 0, 1e-5, false));
      EXPECT_AGREEMENT(batch_norm(input, {}, {}, mean, variance, false, 0, 1e-5, false));
    }
  }
}

}  // namespace
}  // namespace opdock::layers_test
