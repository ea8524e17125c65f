#include "fixture.hpp"

namespace opdock::test {
namespace {

TEST(DeviceMemory, ABlockIsReusedBeforeItsWorkIsDone) {
  // A third allocation would fail, and empty the cache.
  const UseBackends use(sim({{"memory", "8192"}}));
  Tensor x = zeros({1024});
  for (int i = 0; i < 10; ++i) x = x + 1;
  const MemoryStats stats = memory_stats(x.device());
  EXPECT_EQ(stats.in_use, 4096);
  EXPECT_EQ(stats.cached, 4096);
  EXPECT_EQ(x.at(5).to_double(), 10);
  release_cached_memory(x.device());
  EXPECT_EQ(memory_stats(x.device()).cached, 0);
  EXPECT_EQ(memory_stats(find_device("sim:1")).in_use, 0);
}

TEST(DeviceMemory, AViewKeepsItsBuffer) {
  const UseBackends use(sim());
  Tensor view = slice(uploaded(counting({1024})), 0, 1022);
  release_cached_memory(default_device());
  EXPECT_THAT(elements(view), ElementsAre(1022, 1023));
  view = {};
  EXPECT_EQ(memory_stats(default_device()).in_use, 0);
}

TEST(DeviceMemory, TheCacheIsReleasedWhenMemoryRunsOut) {
  const UseBackends use(sim({{"memory", "100000"}}));
  const Tensor total = sum(ones({15000}));  // still queued, on a block that is now cached
  const Tensor large = empty({24000});
  EXPECT_EQ(memory_stats(large.device()).cached, 0);
  EXPECT_EQ(total.item().to_double(), 15000);
}

TEST(DeviceMemory, RoundingNeverRefusesWhatFits) {
  const UseBackends use(sim({{"memory", "100000"}}));
  EXPECT_EQ(empty({25000}).numel(), 25000);
}

TEST(DeviceMemory, OneRefusalIsRetried) {
  const UseBackends use(sim({{"fail_allocation", "1"}}));
  EXPECT_THAT(elements(ones({1})), ElementsAre(1));
}

TEST(DeviceMemory, RunningOutIsAnErrorAfterWhichItStillWorks) {
  const UseBackends use(sim({{"memory", "6000"}}));
  const Tensor x = ones({1024});
  EXPECT_ERROR(exp(x), "aten::exp: sim:0 has no room for 4096 more bytes beside the 4096 in use");
  EXPECT_EQ(sum(x).item().to_double(), 1024);
}

TEST(DeviceMemory, TheScratchBudgetFollowsTheLimits) {
  const UseBackends use(sim({{"memory", "1600000"}, {"max_buffer", "50000"}}));
  EXPECT_EQ(scratch_budget(), 50000);
  const UseDevice on_host(kHost);
  EXPECT_GT(scratch_budget(), 1600000);
}

}  // namespace
}  // namespace opdock::test
