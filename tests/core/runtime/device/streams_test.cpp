// The order of queued work, and its errors.
#include <thread>

#include "fixture.hpp"

namespace opdock::test {
namespace {

template <class Work>
auto on(const Stream& stream, const Work& work) {
  const UseStream use(stream);
  return work();
}

/// With events, with streams alone, and with neither.
class Streams : public testing::TestWithParam<Options> {
  UseBackends use_{sim(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(, Streams,
                         testing::Values(Options(), Options{{"events", "false"}},
                                         Options{{"streams", "false"}}));

TEST_P(Streams, AReadFollowsAnotherStreamsWrite) {
  const Stream a(default_device());
  const Stream b(default_device());
  const Tensor x = on(a, [] { return full({2}, 3.0) * 2; });
  const Tensor y = on(b, [&] { return x + 1; });
  b.synchronize();
  EXPECT_THAT(elements(y), ElementsAre(7, 7));
}

TEST_P(Streams, AWriteFollowsAnotherStreamsRead) {
  const Stream a(default_device());
  const Stream b(default_device());
  const Tensor x = ones({2});
  const Tensor y = on(a, [&] { return x * 2; });
  on(b, [&] { return fill_(x, 5); });
  b.synchronize();
  EXPECT_THAT(elements(y), ElementsAre(2, 2));
}

TEST_P(Streams, MemoryIsNotReusedUnderAnotherStreamsRead) {
  const Stream reader(default_device());
  Tensor x = ones({1000});
  const Tensor total = on(reader, [&] { return sum(x); });
  x = {};
  const Tensor reused = zeros({1000});
  Stream::current(default_device()).synchronize();
  EXPECT_EQ(memory_stats(default_device()).cached, 0);
  EXPECT_EQ(total.item().to_double(), 1000);
}

TEST_P(Streams, AnEventOrdersTwoDevices) {
  const Stream a(find_device("sim:0"));
  const Stream b(find_device("sim:1"));
  on(a, [] { return ones({2}); });
  const Event event = a.record();
  b.wait(event);
  b.synchronize();
  EXPECT_TRUE(event.is_done());
}

TEST_P(Streams, WorkOutlivesItsStream) {
  const Tensor x = on(Stream(default_device()), [] { return ones({2}) * 4; });
  EXPECT_THAT(elements(x), ElementsAre(4, 4));
}

TEST(Stream, UnrelatedWorkIsNotAwaited) {
  const UseBackends use(sim());
  const Stream side(default_device());
  const Tensor shared = ones({2});
  synchronize(shared.device());
  const Tensor aside = on(side, [&] { return exp(shared); });
  const Event event = side.record();
  EXPECT_THAT(elements(shared * 2), ElementsAre(2, 2));
  EXPECT_FALSE(event.is_done());
  event.synchronize();
  EXPECT_TRUE(event.is_done());
}

TEST(Stream, ThreadsShareTensorsAndTheCache) {
  const Router& router = Router::get(sim({{"lazy", "false"}}));
  const UseBackends use(router);
  const Tensor weight = full({64}, 2.0);
  std::vector<double> totals(4);
  std::vector<std::jthread> threads;
  threads.reserve(totals.size());
  for (size_t i = 0; i < totals.size(); ++i) {
    threads.emplace_back([&, i] {
      const UseBackends same(router);
      const UseStream own(i % 2 == 0 ? Stream(weight.device()) : Stream::current(weight.device()));
      Tensor x = full({64}, static_cast<double>(i));
      for (int step = 0; step < 200; ++step) x = x + weight;
      totals[i] = sum(x).item().to_double() / 64;
    });
  }
  threads.clear();
  EXPECT_THAT(totals, ElementsAre(400, 401, 402, 403));
}

Tensor bad_lookup() { return embedding(zeros({3, 2}), tensor<int64_t>({7})); }

TEST(LateError, NamesTheOperatorThatWasCalledAndComesOnce) {
  const UseBackends use(sim());
  const Tensor rows = bad_lookup();
  const std::string message = error_of([&] { to(exp(rows), kHost, kFloat32); });
  EXPECT_THAT(message, testing::StartsWith("aten::embedding: "));
  EXPECT_THAT(message, testing::EndsWith("(in work queued on sim:0)"));
  EXPECT_THAT(elements(ones({1})), ElementsAre(1));
}

TEST(LateError, KeepsItsCode) {
  const UseBackends use(sim());
  bad_lookup();
  try {
    synchronize(default_device());
    ADD_FAILURE() << "no error";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kOutOfRange);
  }
}

TEST(LateError, ReachesWhoeverReadsAResultThatItSpoiled) {
  const UseBackends use(sim());
  const Stream a(default_device());
  const Stream b(default_device());
  const Tensor rows = on(a, bad_lookup);
  const Tensor later = on(b, [&] { return exp(rows); });
  EXPECT_ERROR(later.at({0, 0}), "aten::embedding: ");
}

TEST(LateError, ReachesThemAlsoIfTheCacheFoundItFirst) {
  const UseBackends use(sim());
  const Stream side(default_device());
  const Tensor rows = on(side, bad_lookup);
  release_cached_memory(default_device());
  EXPECT_ERROR(exp(rows).at({0, 0}), "aten::embedding: ");
}

TEST(LateError, StaysWithItsStream) {
  const UseBackends use(sim());
  const Stream side(default_device());
  const Tensor rows = on(side, bad_lookup);
  EXPECT_NO_THROW(Stream::current(default_device()).synchronize());
  EXPECT_ERROR(side.synchronize(), "aten::embedding: ");
}

TEST(LateError, OutlivesItsStreamAndTheCache) {
  const UseBackends use(sim());
  on(Stream(default_device()), bad_lookup);
  EXPECT_ERROR(synchronize(default_device()), "aten::embedding: ");
  bad_lookup();
  release_cached_memory(default_device());
  EXPECT_ERROR(synchronize(default_device()), "aten::embedding: ");
}

TEST(LateError, AFailedCopyIsReported) {
  const UseBackends use(sim({{"fail_copy", "1"}}));
  const Tensor x = uploaded(counting({2}));
  EXPECT_ERROR(x.at(0), "(in work queued on sim:0)");
}

}  // namespace
}  // namespace opdock::test
