// Plugins that know nothing of each other, in one process.
#include "fixture.hpp"

namespace opdock::test {
namespace {

using testing::ElementsAre;

Config two_vendors() {
  return {.backends = {{.plugin = "sim", .options = {{"lazy", "true"}}},
                       {.plugin = SIM2_PLUGIN, .options = {{"narrow", "true"}}}},
          .fallback = FallbackPolicy::kError};
}

// Each refuses a handle that is not its own, so a right result shows who served the call.
TEST(TwoVendors, EachServesItsOwnTensors) {
  const UseBackends use(two_vendors());
  const Tensor first = tanh(transfer(counting({2, 2}), find_device("sim:1")));
  const Tensor second = mm(transfer(counting({2, 2}), find_device("sim2")),
                           transfer(counting({2, 2}), find_device("sim2")));
  EXPECT_EQ(describe(first.device()), "sim:1");
  EXPECT_EQ(describe(second.device()), "sim2:0");
  EXPECT_NEAR(elements(first)[1], 0.761594, 1e-6);
  EXPECT_THAT(elements(second), ElementsAre(2, 3, 6, 11));
  EXPECT_ERROR(add(first, second), "sim2:0");
}

TEST(TwoVendors, TensorsAndGradientsCrossBetweenThem) {
  const UseBackends use(two_vendors());
  const Tensor x = set_requires_grad(transfer(counting({3}), find_device("sim")));
  const Tensor there = to(x * 3, find_device("sim2:1"), kFloat32);
  const Tensor gradient = grad(sum(there * there), {x})[0];
  EXPECT_EQ(gradient.device(), x.device());
  EXPECT_THAT(elements(gradient), ElementsAre(0, 18, 36));
}

TEST(TwoVendors, EachRunsAModel) {
  const UseBackends use(two_vendors());
  for (const auto& [device, name] : {std::pair("sim:0", "resnet18"), {"sim2:0", "bert"}}) {
    const UseDevice on(find_device(device));
    const Model model = Model::load(FIXTURES "/" + std::string(name) + ".pt2");
    EXPECT_EQ(describe(expect_pytorch_outputs(model, name).begin()->second.device()), device);
  }
}

TEST(OneKernel, AHostPluginWithOnlyBmmDoesAllOfBertsProducts) {
  const UseBackends use(
      Config{.backends = {{.plugin = ONLY_BMM_PLUGIN}}, .fallback = FallbackPolicy::kAllow});
  const Router& router = Router::current();
  for (const char* file : {FIXTURES "/bert.pt2", FIXTURES "/bert_core.pt2"}) {
    expect_pytorch_outputs(Model::load(file), "bert");
  }
  std::vector<std::string> fallen;
  for (const Fallback& fallback : router.fallbacks()) fallen.emplace_back(fallback.op->name());
  EXPECT_THAT(fallen, testing::Contains("aten::gelu"));
  EXPECT_THAT(fallen, testing::Not(testing::Contains("aten::bmm")));
  for (const char* name :
       {"aten::linear", "aten::addmm", "aten::mm", "aten::scaled_dot_product_attention"}) {
    EXPECT_GT(router.expansions(*find_operator(name)), 0) << name;
    EXPECT_THAT(fallen, testing::Not(testing::Contains(name)));
  }
}

}  // namespace
}  // namespace opdock::test
