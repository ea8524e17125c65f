#include <support/scratch_folder.hpp>
#include <support/tensors.hpp>

#include <thread>

namespace opdock::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Equal configs share a router and its counts, so each test opens the plugin under its own name.
Config plain(FallbackPolicy fallback, std::vector<Pin> pins = {}) {
  const std::string test = testing::UnitTest::GetInstance()->current_test_info()->name();
  return {.backends = {{.plugin = "plain", .options = {{"fault", test}}}},
          .plugin_paths = {TEST_PLUGINS},
          .fallback = fallback,
          .pins = std::move(pins)};
}

std::vector<std::string> names(const Config& config) {
  std::vector<std::string> result;
  for (const Backend* backend : Router::get(config).backends()) result.push_back(backend->name);
  return result;
}

std::vector<std::string> fallbacks() {
  std::vector<std::string> result;
  for (const Fallback& fallback : Router::current().fallbacks()) {
    result.push_back(std::string(fallback.op->name()) + " " + fallback.served_by->name + " " +
                     std::to_string(fallback.calls));
  }
  return result;
}

TEST(Router, TheReferenceEndsEveryList) {
  EXPECT_THAT(names(plain(FallbackPolicy::kWarn)), ElementsAre("plain", "reference"));
  EXPECT_THAT(names(backends("reference")), ElementsAre("reference"));
  EXPECT_EQ(names({}).back(), "reference");
  EXPECT_ERROR(names(backends("reference,reference")), "listed twice");
}

TEST(Router, TypedAndBoxedKernelsOfACPluginServeCalls) {
  const UseBackends use(plain(FallbackPolicy::kError));
  const Tensor x = tensor<float>({-1, 2});
  EXPECT_THAT(elements(relu(x)), ElementsAre(0, 2));
  EXPECT_THAT(elements(add(x, x, 3)), ElementsAre(-4, 8));
  EXPECT_ERROR(add(x, x, 0.5), "aten::add.Tensor: alpha must be an int");
}

TEST(Router, AFallbackIsAlwaysCountedAndWarnedOfOnce) {
  const Warnings warnings;
  const UseBackends use(plain(FallbackPolicy::kWarn));
  for (int i = 0; i < 3; ++i) EXPECT_THAT(elements(relu(tensor<double>({-1}))), ElementsAre(0));
  relu(tensor<float>({1}));
  exp(tensor<float>({1}));
  EXPECT_THAT(fallbacks(), ElementsAre("aten::exp reference 1", "aten::relu reference 3"));
  EXPECT_THAT(warnings.all(),
              ElementsAre(HasSubstr("aten::relu falls back to \"reference\", because backend "
                                    "\"plain\" has no kernel for it in float64"),
                          HasSubstr("aten::exp")));
}

TEST(Router, ThePolicyCanAllowOrForbidAFallback) {
  const Warnings warnings;
  const Tensor x = tensor<float>({0});
  const UseBackends allow(plain(FallbackPolicy::kAllow));
  {
    const UseBackends forbid(plain(FallbackPolicy::kError));
    EXPECT_ERROR(softmax(x, 0),
                 "aten::softmax.int: aten::_softmax would fall back to \"reference\"");
  }
  EXPECT_THAT(elements(exp(x)), ElementsAre(1));
  EXPECT_THAT(fallbacks(), ElementsAre("aten::exp reference 1"));
  EXPECT_THAT(warnings.all(), IsEmpty());
}

TEST(Router, APinIsNoFallbackAndHoldsInVariantsAndDecompositions) {
  const UseBackends use(
      plain(FallbackPolicy::kError, {{"ATEN::_softmax", "reference"}, {"add_", "Reference"}}));
  const Tensor x = tensor<float>({1, 1});
  EXPECT_THAT(elements(softmax(x, 0)), ElementsAre(0.5, 0.5));
  EXPECT_THAT(elements(add(x, x, 0.5)), ElementsAre(1.5, 1.5));
}

TEST(Router, APinnedCompositeTakesItsPartsAlong) {
  const UseBackends use(plain(FallbackPolicy::kError, {{"aten::matmul", "reference"}}));
  const Tensor x = counting({2, 2});
  EXPECT_THAT(elements(matmul(x, x)), ElementsAre(2, 3, 6, 11));
  EXPECT_ERROR(mm(x, x), "would fall back");
}

TEST(Router, APinCanNameABackendThatIsNotListed) {
  Config config = plain(FallbackPolicy::kError, {{"aten::add.Tensor", "plain"}});
  config.select_backends("reference");
  const UseBackends use(config);
  EXPECT_ERROR(add(counting({2}), counting({2}), 0.5), "alpha must be an int");
}

TEST(Router, AMistakeInTheConfigGivesItsPlace) {
  const ScratchFolder folder;
  const auto use = [&](const std::string& text) {
    Router::get(Config::from_file(folder.write("c.yaml", text + "\nplugin_paths: " TEST_PLUGINS)));
  };
  EXPECT_ERROR(use("backends:\n  - refrence"),
               "c.yaml:2:5: unknown backend \"refrence\"; did you mean \"reference\"?");
  EXPECT_ERROR(use("ops:\n  aten::rleu: reference"),
               "c.yaml:2:3: unknown operator \"aten::rleu\"; did you mean \"aten::relu\"?");
  EXPECT_ERROR(use("ops: {relu: nowhere}"), "c.yaml:1:7: unknown backend \"nowhere\"");
  EXPECT_ERROR(use("ops: {mm: plain}"), "has no kernel for mm");
  EXPECT_ERROR(use("ops: {view: plain}"), "is a view");
  EXPECT_ERROR(use("backends: {name: plain, options: {fault: signature}}"), "signatures differ");
}

TEST(Router, AnOptionalBackendMayBeMissing) {
  const Warnings warnings;
  Config config{
      .backends = {{.plugin = "cuda", .optional = true},
                   {.plugin = "plain", .optional = true, .options = {{"fault", "driver"}}}},
      .plugin_paths = {TEST_PLUGINS},
      .pins = {{"aten::mm", "cuda"}}};
  EXPECT_THAT(names(config), ElementsAre("reference"));
  EXPECT_THAT(warnings.all(), IsEmpty());
  config.backends[1].options["fault"] = "signature";
  EXPECT_THAT(names(config), ElementsAre("plain", "reference"));
  EXPECT_THAT(warnings.all(), ElementsAre(HasSubstr("signatures differ")));
}

TEST(Router, AMistypedOptionalBackendGivesAWarning) {
  const Warnings warnings;
  EXPECT_THAT(names({.backends = {{.plugin = "refrence", .optional = true}}}),
              ElementsAre("reference"));
  EXPECT_THAT(warnings.all(), ElementsAre(HasSubstr("did you mean \"reference\"?")));
}

TEST(Router, ThreadsRouteAndCountTogether) {
  const Router& router = Router::get(plain(FallbackPolicy::kAllow));
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&router] {
        const UseBackends use(router);
        for (int i = 0; i < 500; ++i) ASSERT_EQ(exp(relu(tensor<float>({-1}))).item().to_int(), 1);
      });
    }
  }
  const UseBackends use(router);
  EXPECT_THAT(fallbacks(), ElementsAre("aten::exp reference 2000"));
}

TEST(Router, AFallbackInsideAPinnedCompositeIsCounted) {
  Config config = plain(FallbackPolicy::kAllow, {{"aten::matmul", "plain"}});
  config.select_backends("reference");
  const UseBackends use(config);
  matmul(counting({2, 2}), counting({2, 2}));
  EXPECT_THAT(fallbacks(), ElementsAre("aten::mm reference 1"));
}

TEST(Router, APinnedBackendKeepsItsSettingsWhenOthersAreSelected) {
  Config config{.backends = {{.plugin = "plain", .options = {{"fault", "driver"}}}},
                .plugin_paths = {TEST_PLUGINS},
                .pins = {{"aten::relu", "plain"}}};
  Config optional = config;
  optional.backends[0].optional = true;
  config.select_backends("reference");
  optional.select_backends("reference");
  EXPECT_ERROR(names(config), "no driver");
  EXPECT_THAT(names(optional), ElementsAre("reference"));
}

TEST(Router, CallsWorkWhileTheProcessEndsButNotAfterAShutdown) {
  const auto in_child = [] {
    std::atexit([] {
      const bool worked = relu(tensor<float>({2})).item().to_int() == 2;
      shutdown();
      const std::string message = error_of([] { relu(counting({1})); });
      std::_Exit(worked && message.ends_with("have been shut down") ? 0 : 1);
    });
    configure(plain(FallbackPolicy::kAllow));
    relu(counting({1}));
    std::exit(3);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace opdock::test
