#include <support/tensors.hpp>

namespace opdock::test {
namespace {

using testing::ElementsAre;

Config with_gain(const std::string& gain) {
  return {.backends = {{.plugin = SERVICES_PLUGIN, .options = {{"gain", gain}}}},
          .fallback = FallbackPolicy::kAllow};
}

TEST(PluginLayer, EachSetOfOptionsMakesItsOwnBackend) {
  const Tensor x = tensor<float>({-1, 2});
  for (const int gain : {2, 3, 2}) {
    const UseBackends use(with_gain(std::to_string(gain)));
    EXPECT_THAT(elements(relu(x)), ElementsAre(0, 2 * gain));
  }
  EXPECT_EQ(Router::get(with_gain("2")).backends()[0]->description, "Tests the C++ layer");
  EXPECT_ERROR(Router::get(with_gain("2x")),
               "option gain is \"2x\"; give a whole number from 1 to 9");
}

TEST(PluginLayer, APredicateSendsACallOn) {
  const UseBackends use(with_gain("4"));
  EXPECT_THAT(elements(relu(counting({1, 2}))), ElementsAre(0, 4));
  EXPECT_THAT(elements(relu(counting({1, 1, 2}))), ElementsAre(0, 1));
}

TEST(PluginLayer, AKernelGetsAWideNumberFromItsFirstCall) {
  const Tensor x = to(counting({1}), kFloat16);
  const UseBackends use(with_gain("7"));
  EXPECT_THAT(elements(x / 0.1), ElementsAre(sizeof(float)));
  EXPECT_THAT(elements(x / 0.5), ElementsAre(2));
}

TEST(PluginLayer, MapFollowsStridesAndBroadcasts) {
  const UseBackends use(with_gain("1"));
  EXPECT_THAT(elements(mul(t(counting({2, 3})), tensor<float>({1, 10}))),
              ElementsAre(0, 30, 1, 40, 2, 50));
}

TEST(PluginLayer, TheHostCopiesForAKernelThatNeedsContiguousTensors) {
  const UseBackends use(with_gain("1"));
  const Tensor base = counting({2, 4});
  const Tensor x = counting({2, 2});
  mm_out(slice(base, 1, 0, 4, 2), t(x), x);
  EXPECT_THAT(elements(base), ElementsAre(4, 1, 6, 3, 6, 5, 10, 7));
}

TEST(PluginLayer, AKernelOverridesACompositeOnlyWhereItAccepts) {
  const UseBackends use(with_gain("1"));
  EXPECT_THAT(elements(layer_norm(counting({2}), {2}, {}, {}, 0.75)), ElementsAre(0.75, 0.75));
  EXPECT_THAT(elements(layer_norm(tensor<double>({0, 1}), {2}, {}, {}, 0.75)),
              ElementsAre(-0.5, 0.5));
}

TEST(PluginLayer, PreparedStateIsReusedAndBounded) {
  const UseBackends use(with_gain("5"));
  const auto made_and_alive = [](int key) {
    return elements(exp(tensor<float>({static_cast<float>(key), 0})));
  };
  EXPECT_THAT(made_and_alive(0), ElementsAre(1, 1));
  for (int key = 1; key < 5000; ++key) {
    made_and_alive(key);
    made_and_alive(0);
  }
  EXPECT_THAT(made_and_alive(0), ElementsAre(5000, 4096));
  EXPECT_THAT(made_and_alive(1), ElementsAre(5001, 4096));
}

TEST(PluginLayer, PreparedStateEndsWithItsSourceAndNeedsAConstantOne) {
  const UseBackends use(with_gain("6"));
  Tensor weights = counting({2});
  EXPECT_THAT(elements(log(weights)), ElementsAre(1, 1));
  EXPECT_THAT(elements(log(weights)), ElementsAre(2, 1));
  weights.freeze();
  EXPECT_THAT(elements(log(weights)), ElementsAre(3, 1));
  EXPECT_THAT(elements(log(weights)), ElementsAre(3, 1));
  const Tensor others = counting({2});
  others.freeze();
  EXPECT_THAT(elements(log(others)), ElementsAre(4, 2));
  weights = {};
  EXPECT_THAT(elements(log(others)), ElementsAre(4, 1));
}

TEST(PluginLayer, ThreadsCoverTheRangeAndScratchComesBack) {
  const UseBackends use(with_gain("1"));
  const Tensor x = counting({10'001});
  const size_t before = memory_stats().in_use;
  const std::vector<double> incremented = elements(sqrt(x));
  for (size_t i = 0; i < incremented.size(); ++i) ASSERT_EQ(incremented[i], i + 1);
  x.mutable_data<float>()[9000] = -1;
  EXPECT_ERROR(sqrt(x), "aten::sqrt: element 9000 is negative");
  EXPECT_EQ(memory_stats().in_use, before);
}

TEST(PluginLayer, NoExceptionCrossesTheAbi) {
  const UseBackends use(with_gain("1"));
  EXPECT_ERROR(cos(counting({1})), "aten::cos: a standard exception");
  EXPECT_ERROR(cos(counting({2})), "an exception of an unknown type");
  EXPECT_ERROR(cos(counting({3})), "out of memory");
}

}  // namespace
}  // namespace opdock::test
