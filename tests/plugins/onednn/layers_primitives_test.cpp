// What the plugin keeps between calls to oneDNN, and what it must leave as it found it.
#include <omp.h>

#include <filesystem>
#include <thread>
#include <vector>

#include "layers_fixture.hpp"

namespace opdock::layers_test {
namespace {

/// A call that is large enough for oneDNN.
struct Layer {
  Dims input;
  Dims weight;
  Tensor (*apply)(const Tensor& input, const Tensor& weight);
};

const Layer kLayers[] = {
    {{208, 208}, {208, 208}, [](const Tensor& x, const Tensor& w) { return linear(x, w); }},
    {{2, 48, 12, 7}, {48, 48, 3, 3}, [](const Tensor& x, const Tensor& w) {
       return conv2d(x, w);
     }}};

TEST_F(Layers, WeightsThatChangeAreReadAgain) {
  for (const Layer& layer : kLayers) {
    const Tensor input = randn(layer.input);
    const Tensor weight = randn(layer.weight);
    auto* elements = weight.mutable_data<float>();
    EXPECT_AGREEMENT(layer.apply(input, weight));
    elements[5] = 100;  // a write that no version counts
    EXPECT_AGREEMENT(layer.apply(input, weight));
  }
}

TEST_F(Layers, ConstantsThatReuseAnAddressAreToldApart) {
  for (const Layer& layer : kLayers) {
    const Tensor input = randn(layer.input);
    for (int round = 0; round < 3; ++round) {
      const Tensor weight = frozen(randn(layer.weight));
      EXPECT_AGREEMENT(layer.apply(input, weight));
    }
  }
}

TEST_F(Layers, ViewsOfOneConstantAreToldApart) {
  for (const Layer& layer : kLayers) {
    const Tensor input = randn(layer.input);
    Dims sizes = layer.weight;
    sizes.insert(0, 2);
    const Tensor both = frozen(randn(sizes));
    EXPECT_AGREEMENT(layer.apply(input, select(both, 0, 0)));
    EXPECT_AGREEMENT(layer.apply(input, select(both, 0, 1)));
    EXPECT_AGREEMENT(layer.apply(input, transpose(select(both, 0, 1), 0, 1)));
    EXPECT_AGREEMENT(layer.apply(input, slice(select(both, 0, 1), 0, 1)));
    EXPECT_AGREEMENT(layer.apply(slice(input, -2, 1), select(both, 0, 1)));
  }
}

TEST_F(Layers, ThreadsShareOnePrimitive) {
  constexpr int kThreads = 4;
  for (const Layer& layer : kLayers) {
    const Tensor weight = frozen(randn(layer.weight));
    std::vector<Tensor> inputs(kThreads);
    std::vector<std::vector<Tensor>> results(kThreads);
    for (Tensor& input : inputs) input = randn(layer.input);
    const auto work = [&](int i) {
      const UseBackends tuned(onednn());
      for (int round = 0; round < 5; ++round) results[i].push_back(layer.apply(inputs[i], weight));
    };
    {
      std::vector<std::jthread> threads(kThreads);
      for (int i = 0; i < kThreads; ++i) threads[i] = std::jthread(work, i);
    }
#pragma omp parallel for num_threads(kThreads)
    for (int i = 0; i < kThreads; ++i) work(i);
    for (int i = 0; i < kThreads; ++i) {
      const Tensor expected = layer.apply(inputs[i], weight);
      for (const Tensor& result : results[i]) EXPECT_TRUE(agree(result, expected));
    }
  }
}

TEST_F(Layers, TheThreadsOptionHoldsForOnednnAndIsTakenBack) {
  const auto threads_alive = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  // A new thread has no OpenMP workers yet.
  std::jthread([&] {
    const UseBackends tuned(onednn("avx512", 1));
    omp_set_num_threads(5);
    const auto before = threads_alive();
    for (const Layer& layer : kLayers) layer.apply(zeros(layer.input), zeros(layer.weight));
    EXPECT_LE(threads_alive(), before);
    EXPECT_EQ(omp_get_max_threads(), 5);
  }).join();
}

}  // namespace
}  // namespace opdock::layers_test
