// Each case runs 100 operators on small tensors, and then takes the gradients of their sum.
#include "case.hpp"

namespace side {
namespace {

/// `block(x, weight, bias)` has five operators.
template <class Block>
void add_autograd_case(const char* name, const std::vector<int64_t>& sizes, Block block) {
  benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    [[maybe_unused]] const Training training;
    const int64_t width = sizes.back();
    const Tensor input = leaf(randn(sizes));
    const Tensor weight = leaf(mul(sizes.size() > 1 ? randn({width, width}) : randn({width}), 0.5));
    const Tensor bias = leaf(randn({width}));
    for ([[maybe_unused]] auto iteration : state) {
      Tensor x = input;
      for (int i = 0; i < 20; ++i) x = block(x, weight, bias);
      benchmark::DoNotOptimize(grad({sum(x)}, {input, weight, bias}));
    }
  })->UseRealTime();
}

}  // namespace

void add_autograd_cases() {
  add_autograd_case("autograd/pointwise 4", {4}, [](auto& x, auto& weight, auto& bias) {
    return add(relu(tanh(add(mul(x, weight), bias))), x);
  });
  add_autograd_case("autograd/pointwise with numbers 16", {16},
                    [](auto& x, auto& weight, auto& bias) {
                      return sub(mul(sigmoid(add(mul(x, 1.5), bias)), weight), 0.25);
                    });
  add_autograd_case("autograd/products 8x8", {8, 8}, [](auto& x, auto& weight, auto& bias) {
    return mul(add(tanh(add(mm(x, weight), bias)), x), 0.5);
  });
  add_autograd_case("autograd/layers 4x16", {4, 16}, [](auto& x, auto& weight, auto& bias) {
    return layer_norm(add(softmax(gelu(linear(x, weight, bias)), 1), x), {16}, bias, bias);
  });
  add_autograd_case("autograd/views and writes 6x6", {6, 6}, [](auto& x, auto& weight, auto& bias) {
    return t(view(relu_(add_(mul(weight, x), bias)), {6, 6}));
  });
}

}  // namespace side
