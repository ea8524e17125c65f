#include <nlohmann/json.hpp>
#include <support/tensors.hpp>

#include <thread>

namespace opdock::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;

std::vector<std::string> launches(const Profiler& profiler) {
  std::vector<std::string> texts;
  for (const Profiler::Event& event : profiler.events()) {
    texts.push_back(std::string(event.op->name()) + " " + event.backend->name);
  }
  return texts;
}

TEST(Watcher, SeesKernelsWhoseRoutesAreKnownAndOnlyInItsScope) {
  const UseBackends use(backends("reference"));
  const Tensor x = tensor<float>({-1, 2});
  const Tensor whole = tensor<int64_t>({1, 1});
  relu(x);
  Profiler profiler;
  {
    const UseWatcher watch(profiler);
    EXPECT_THAT(elements(relu_(add(view(x, {1, 2}), whole))), ElementsAre(0, 3));
  }
  relu(x);
  EXPECT_THAT(launches(profiler), ElementsAre("aten::copy reference", "aten::add.Tensor reference",
                                              "aten::relu reference"));
  EXPECT_TRUE(current_routes().routes[ops::aten::relu.index()].takes(kFloat32));
}

TEST(Watcher, FollowsChangesOfBackendAndPins) {
  const Tensor x = counting({2, 2});
  Config pinned = backends("onednn");
  pinned.pins = {{"matmul", "reference"}};
  const auto work = [&] {
    const UseBackends use(pinned);
    mm(x, x);
    matmul(x, x);
  };
  work();
  Profiler profiler;
  const UseWatcher watch(profiler);
  work();
  for (const char* name : {"reference", "onednn"}) {
    configure(backends(name));
    exp(x);
  }
  EXPECT_THAT(launches(profiler), ElementsAre("aten::mm onednn", "aten::mm reference",
                                              "aten::exp reference", "aten::exp onednn"));
}

TEST(Watcher, LeavesHalfArithmeticWithWideNumbersAsItIs) {
  const UseBackends use(backends("onednn"));
  const Tensor x = to(tensor<float>({3388, 1}), kFloat16);
  const std::vector<double> expected = elements(div(x, 524288));
  Profiler profiler;
  const UseWatcher watch(profiler);
  EXPECT_EQ(elements(div(x, 524288)), expected);
  EXPECT_THAT(launches(profiler), ElementsAre("aten::div.Tensor onednn"));
}

TEST(Watcher, NestsAndDoesNotSeeItsOwnCalls) {
  struct Checker : Watcher {
    void watch(const Launch& launch) override {
      launch.run();
      cos(number);
      ++seen;
    }
    Tensor number = ones({1});
    int seen = 0;
  };
  const UseBackends use(backends("reference"));
  Checker checker;
  Profiler profiler;
  const UseWatcher first(profiler);
  const UseWatcher second(checker);
  EXPECT_ERROR(const UseWatcher again(profiler), "already active");
  EXPECT_ERROR(gather(checker.number, 0, tensor<int64_t>({5})), "aten::gather: ");
  exp(checker.number);
  EXPECT_EQ(checker.seen, 1);
  EXPECT_THAT(launches(profiler), ElementsAre("aten::exp reference", "aten::cos reference"));
}

TEST(Profiler, WritesChromeTraceJsonWithShapesAndThreads) {
  const UseBackends use(backends("reference"));
  const Tensor a = counting({2, 3});
  const Tensor b = counting({3, 4});
  Profiler profiler;
  EXPECT_EQ(json::parse(profiler.chrome_trace())["traceEvents"], json::array());
  const UseWatcher watch(profiler);
  mm(a, b);
  std::thread([&, state = thread_state] {
    const UseThreadState inherit(state);
    lt(a, a);
  }).join();

  const json events = json::parse(profiler.chrome_trace())["traceEvents"];
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(events[0]["name"], "aten::mm");
  EXPECT_EQ(events[0]["ph"], "X");
  EXPECT_EQ(events[0]["args"], json::parse(R"({"backend": "reference",
      "input_shapes": [[2, 3], [3, 4]], "input_dtypes": ["float32", "float32"],
      "output_shapes": [[2, 4]], "output_dtypes": ["float32"]})"));
  EXPECT_EQ(events[1]["args"]["output_dtypes"], json::array({"bool"}));
  EXPECT_EQ(events[0]["pid"], events[1]["pid"]);
  EXPECT_NE(events[0]["tid"], events[1]["tid"]);
  EXPECT_LE(events[0]["ts"].get<double>() + events[0]["dur"].get<double>(), events[1]["ts"]);
}

}  // namespace
}  // namespace opdock::test
