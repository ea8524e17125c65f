// Loading the extension, and ending it.
#include <support/scratch_folder.hpp>

#include "fixture.hpp"

namespace opdock::test {
namespace {

Config card(const std::string& table = "plain") {
  return {.backends = {{.plugin = CARD_PLUGIN, .options = {{"table", table}}}},
          .fallback = FallbackPolicy::kAllow};
}

TEST(DeviceExtension, ATableThatBreaksARuleIsRefused) {
  for (const auto& [table, rule] : Options{{"unsized", "its struct_size ends before"},
                                           {"cpu", "device_type is 1"},
                                           {"empty", "count is 0"},
                                           {"preferred", "preferred is 2; it must be from 0 to 1"},
                                           {"no_upload", "it must set allocate, free, upload"},
                                           {"some_streams", "it must set all of create_stream"},
                                           {"some_events", "it must set all of record_event"},
                                           {"alignment", "device 0 has alignment 24"}}) {
    EXPECT_ERROR(Router::get(card(table)), "\"card\" has a wrong opdock.device/1 table: " + rule);
  }
}

TEST(DeviceExtension, TheTableMayBeSmallerOrLarger) {
  for (const char* table : {"smaller", "larger"}) {
    const UseBackends use(card(table));
    EXPECT_EQ(info_of(default_device()).name, "A card");
    const Tensor x = transfer(tensor<float>({-1, 2}), find_device("card:1"));
    EXPECT_THAT(elements(relu(x)), ElementsAre(1, 3));
  }
}

TEST(DeviceExtension, ANullHandleIsAnError) {
  const UseBackends use(card("null_handle"));
  EXPECT_ERROR(empty({1}), "card:0 gave a null handle");
}

TEST(DeviceExtension, ScratchMemoryGoesBackToTheCache) {
  const UseBackends use(card("scratch"));
  const Tensor x = tensor<float>({1, 2});
  relu(x);
  const MemoryStats stats = memory_stats(x.device());
  EXPECT_EQ(stats.cached, 2 * stats.in_use);
}

TEST(DeviceExtension, APredicateSendsACallOn) {
  const UseBackends use(card("predicate"));
  EXPECT_THAT(elements(relu(tensor<float>({-1, 2, 3}))), ElementsAre(0, 2, 3));
  EXPECT_THAT(fallbacks(), IsEmpty());
  EXPECT_THAT(elements(relu(tensor<float>({-1, 2, 3, 4}))), ElementsAre(0, 2, 3, 4));
  EXPECT_THAT(fallbacks(), ElementsAre("aten::relu reference 1"));
}

TEST(DeviceExtension, AStridedTensorReachesAPluginThatHasNoCopy) {
  const UseBackends use(card("no copy"));
  const Tensor x = tensor<float>({-1, 7, 3, 7});
  relu_(slice(x, 0, 0, 4, 2));
  EXPECT_THAT(elements(x), ElementsAre(0, 7, 3, 7));
  EXPECT_THAT(fallbacks(), ElementsAre("aten::copy reference 2"));
}

TEST(DeviceExtension, ACppKernelServesItsTypeOfDevice) {
  const UseBackends use(card());
  const auto marks = [](float mark) {
    return [mark](const Tensor& /*self*/) { return tensor<float>({mark}); };
  };
  const Library library = Library("aten").impl("sin", kCPU, marks(1)).impl("sin", kCUDA, marks(2));
  const Tensor x = tensor<float>({0});
  const Tensor result = sin(transfer(x, find_device("card:1")));
  EXPECT_EQ(describe(result.device()), "card:1");
  EXPECT_THAT(elements(result), ElementsAre(2));
  EXPECT_THAT(elements(sin(transfer(x, kHost))), ElementsAre(1));
}

TEST(DeviceExtension, EachPluginServesItsOwnTensors) {
  Config config = card("beside sim");
  config.backends.push_back(sim().backends[0]);
  const UseBackends use(config);
  const Tensor on_card = relu(tensor<float>({-1, 2}));
  const Tensor on_sim = relu(to(on_card, find_device("sim"), kFloat32) - 1);
  EXPECT_THAT(elements(on_sim), ElementsAre(0, 1));
  EXPECT_THAT(fallbacks(), IsEmpty());
  EXPECT_ERROR(add(on_card, on_sim), "self is on card:0 and other is on sim:0");
  EXPECT_THAT(elements(mul(on_card, on_card)), ElementsAre(0, 4));
  EXPECT_THAT(fallbacks(), ElementsAre("aten::mul.Tensor sim 1"));
}

TEST(DeviceExtension, TensorsStreamsAndEventsMayOutliveShutdown) {
  const auto in_child = [] {
    bool refused = true;
    {
      configure(sim());
      const Stream stream(default_device());
      const UseStream use(stream);
      const Tensor x = exp(ones({64}));
      const Event event = stream.record();
      shutdown();
      for (const std::string& message :
           {error_of([&] { x.at(0); }), error_of([&] { exp(x); }),
            error_of([&] { stream.synchronize(); }), error_of([&] { Stream{x.device()}; })}) {
        refused = refused && message.ends_with("have been shut down");
      }
      refused = refused && event.is_done();
    }
    std::_Exit(refused ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), "^$");
}

TEST(DeviceExtension, TheFirstCallOfAProcessIsAlreadyOnTheDevice) {
  const auto in_child = [] {
    const ScratchFolder folder;
    setenv("OPDOCK_CONFIG", folder.write("config.yaml", "backends: [sim]").c_str(), 1);
    return describe(empty({1}).device()) == "sim:0" ? 0 : 1;
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(in_child()), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace opdock::test
