// Decompositions, fallbacks and pins on a device.
#include "fixture.hpp"

namespace opdock::test {
namespace {

using Way = Decision::Way;

TEST(DeviceRouting, AKernelOpDecomposesWithNoFallback) {
  const UseBackends use(sim());
  expect_as_on_host(default_device(), [] { return tanh(t(uploaded(counting({2, 3})))); });
  EXPECT_EQ(Router::current().expansions(ops::aten::tanh), 1);
  EXPECT_THAT(fallbacks(), IsEmpty());
}

TEST(DeviceRouting, ADecomposedCallWritesWhereItIsToldAndAliasesNothing) {
  const UseBackends use(sim());
  const Tensor x = tensor<float>({-1, -2, 3, -4});
  relu_(slice(x, 0, 0, 4, 2));
  EXPECT_THAT(elements(x), ElementsAre(0, -2, 3, -4));
  const Tensor out = empty({4}, kFloat64);
  neg_out(out, x);
  EXPECT_THAT(elements(out), ElementsAre(0, 2, -3, 4));
  const Tensor whole = tensor<uint8_t>({1});
  EXPECT_FALSE(relu(whole).shares_storage(whole));
}

TEST(DeviceRouting, AMissingPrimitiveSendsTheWholeCallBack) {
  const Warnings warnings;
  const UseBackends use(sim({{"without", "aten::erf"}}, FallbackPolicy::kWarn));
  for (int i = 0; i < 2; ++i) {
    expect_as_on_host(default_device(), [] { return gelu(uploaded(counting({3}))); });
  }
  EXPECT_THAT(fallbacks(), ElementsAre("aten::gelu reference 2"));
  EXPECT_THAT(warnings.all(), ElementsAre(HasSubstr("aten::gelu falls back to \"reference\"")));
}

TEST(DeviceRouting, AFallbackKeepsViewsWritesAndLists) {
  const UseBackends use(sim({{"without", "aten::mul.Tensor, aten::gather, aten::index_select"}},
                            FallbackPolicy::kAllow));
  const Tensor x = uploaded(counting({2, 3}));
  const Tensor column = select(x, 1, 1);
  const uint64_t version = x.version();
  EXPECT_TRUE(mul_(column, select(x, 1, 2)).is_same(column));
  EXPECT_THAT(elements(x), ElementsAre(0, 2, 2, 3, 20, 5));
  EXPECT_GT(x.version(), version);
  const Tensor picked = index(x, {Tensor(), tensor<int64_t>({1})});
  EXPECT_EQ(picked.device(), x.device());
  EXPECT_THAT(elements(picked), ElementsAre(2, 20));
  EXPECT_THAT(fallbacks(),
              ElementsAre("aten::index.Tensor reference 1", "aten::mul.Tensor reference 1"));
}

TEST(DeviceRouting, APinCrossesMemoryAndIsNoFallback) {
  Config config = sim({{"without", "aten::erf, aten::bmm"}});
  config.pins = {{"aten::erf", "reference"}, {"aten::matmul", "reference"}};
  const UseBackends use(config);
  expect_as_on_host(default_device(), [] { return gelu(uploaded(counting({3}))); });
  expect_as_on_host(default_device(), [] { return matmul(ones({2, 1, 3}), ones({2, 3, 2})); });
  EXPECT_EQ(Router::current().expansions(ops::aten::gelu), 1);
  EXPECT_THAT(fallbacks(), IsEmpty());
}

TEST(DeviceRouting, AHostCallMayBePinnedToADevice) {
  Config config = sim({{"narrow", "true"}, {"relaxed_division", "true"}});
  config.backends.insert(config.backends.begin(), {"reference"});
  config.pins = {{"aten::div.Tensor", "sim"}};
  const UseBackends use(config);
  const Tensor x = full({3}, 3.0);
  div_(slice(x, 0, 0, 3, 2), 3);
  EXPECT_EQ(x.device(), kHost);
  EXPECT_THAT(elements(x), ElementsAre(1 - 0x1p-24, 3, 1 - 0x1p-24));
}

TEST(DeviceRouting, ATensorsOwnBackendServesItWhereverItIsListed) {
  const Tensor x = [] {
    const UseBackends use(sim({{"relaxed_division", "true"}}));
    return full({1}, 3.0);
  }();
  const UseBackends use(backends("reference"));
  EXPECT_THAT(elements(x / x), ElementsAre(1 - 0x1p-24));
}

TEST(DeviceRouting, DecideSaysWhoWouldServe) {
  const UseBackends use(sim({{"without", "aten::erf"}, {"narrow", "true"}}));
  const auto decide = [](const Operator& op, DType dtype) {
    return Router::current().decide(op, dtype, default_device());
  };
  EXPECT_EQ(decide(ops::aten::view, kFloat32).way, Way::kView);
  EXPECT_EQ(decide(ops::aten::add_Tensor, kInt64).way, Way::kKernel);
  EXPECT_EQ(decide(ops::aten::relu_, kFloat16).way, Way::kDecomposition);
  EXPECT_EQ(decide(ops::aten::conv2d, kFloat32).way, Way::kDecomposition);
  EXPECT_EQ(decide(ops::aten::relu, kFloat64).way, Way::kFallback);
  EXPECT_EQ(decide(ops::aten::exp, kBool).way, Way::kNone);
  const Decision gelu = decide(ops::aten::gelu, kFloat32);
  EXPECT_EQ(gelu.way, Way::kFallback);
  EXPECT_EQ(gelu.backend->name, "reference");
  EXPECT_THAT(gelu.missing, ElementsAre(&ops::aten::erf));
  EXPECT_EQ(Router::current().decide(ops::aten::gelu, kFloat32, kHost).way, Way::kKernel);
}

TEST(DeviceRouting, ACppKernelForTheBackendServesPiecesToo) {
  const UseBackends use(sim());
  int calls = 0;
  const Library library = Library("aten").impl("erf", backend_key("sim"), [&](const Tensor& self) {
    ++calls;
    return zeros_like(self);
  });
  gelu(counting({1}));
  EXPECT_EQ(calls, 0);
  gelu(ones({1}));
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace opdock::test
