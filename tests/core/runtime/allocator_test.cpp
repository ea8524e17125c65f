#include <support/tensors.hpp>

#include <thread>

namespace opdock::test {
namespace {

class Allocator : public testing::Test {
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "nothing is pooled under AddressSanitizer";
#endif
    release_cached_memory();
  }
};

TEST_F(Allocator, ReusesBlocksOfEverySize) {
  for (const int64_t size : {1, 1000, 5000, 3'000'000}) {
    const void* first = allocate_tensor({size}, kUInt8).data();
    EXPECT_EQ(allocate_tensor({size}, kUInt8).data(), first) << size;
  }
}

TEST_F(Allocator, CountsWhatIsInUseAndWhatIsCached) {
  const size_t before = memory_stats().in_use;
  Tensor t = allocate_tensor({1 << 20}, kUInt8);
  EXPECT_EQ(memory_stats().in_use, before + (1 << 20));
  t = {};
  EXPECT_EQ(memory_stats().in_use, before);
  EXPECT_EQ(memory_stats().cached, 1 << 20);
  release_cached_memory();
  EXPECT_EQ(memory_stats().cached, 0);
}

TEST_F(Allocator, ChangingSizesDoNotGrowTheCacheWithoutBound) {
  for (int64_t size = 1 << 20; size < (400 << 20); size += size / 8) {
    allocate_tensor({size}, kUInt8);
    ASSERT_LE(memory_stats().cached, size_t{1} << 30U);
  }
}

TEST_F(Allocator, TensorsOutliveTheThreadsThatMadeThem) {
  std::vector<Tensor> made[4];
  {
    std::vector<std::jthread> threads;
    for (std::vector<Tensor>& list : made) {
      threads.emplace_back([&list] {
        // Made before the thread's pool, and so ended after it.
        thread_local Tensor late;
        late = counting({3});
        for (int64_t size = 1; size < 2000; size += 37) list.push_back(counting({size}));
      });
    }
  }
  for (const std::vector<Tensor>& list : made) {
    for (const Tensor& t : list) ASSERT_EQ(t.at(t.numel() - 1).to_int(), t.numel() - 1);
  }
}

}  // namespace
}  // namespace opdock::test
