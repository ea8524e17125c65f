#include <filesystem>
#include <set>
#include <thread>

#include "loops_backend.hpp"

namespace opdock::test {
namespace {

std::set<std::filesystem::path> threads_of_process() {
  return {std::filesystem::directory_iterator("/proc/self/task"), {}};
}

/// How many threads take part in adding two tensors. OpenMP keeps a team for each caller, so a new
/// caller starts all of its own.
int threads_used(const char* option, int64_t elements) {
  int used = 1;
  std::thread([&] {
    const UseBackends use(onednn({{"threads", option}}));
    const auto before = threads_of_process();
    const Tensor x = counting({elements});
    EXPECT_EQ(add(x, x).at({elements - 1}).to_double(), 2.0 * static_cast<double>(elements - 1));
    for (const auto& thread : threads_of_process()) used += before.contains(thread) ? 0 : 1;
  }).join();
  return used;
}

TEST(Options, ThreadsSetsTheCountForLargeTensors) {
  EXPECT_EQ(threads_used("1", 1'000'000), 1);
  EXPECT_EQ(threads_used("5", 1'000'000), 5);
  EXPECT_EQ(threads_used("5", 1000), 1);
}

TEST(Options, SumsDoNotDependOnThreads) {
  const auto sums = [](const char* threads) {
    const UseBackends use(onednn({{"threads", threads}}));
    const Tensor x = cos(counting({700, 900}));
    return std::vector{elements(sum(x)), elements(sum(x, {0})), elements(mean(x, {1}))};
  };
  EXPECT_EQ(sums("1"), sums("2"));
  EXPECT_EQ(sums("1"), sums("7"));
}

#if defined(__x86_64__) && !defined(__FMA__)
TEST(Options, IsaCapsTheInstructionSet) {
  // Only a fused product keeps the last term of (1 + 2^-12)^2 - (1 + 2^-11).
  const auto residue = [](const char* isa) {
    const UseBackends use(onednn({{"isa", isa}}));
    return add(tensor({-1 - 0x1p-11F}), tensor({1 + 0x1p-12F}), 1 + 0x1p-12).item().to_double();
  };
  EXPECT_EQ(residue("Baseline"), 0);
  EXPECT_EQ(residue("AVX2"), __builtin_cpu_supports("avx2") ? 0x1p-24 : 0);
}
#endif

TEST(Options, BadValuesAreNamed) {
  EXPECT_ERROR(Router::get(onednn({{"isa", "sse9"}})), "give avx512, avx2 or baseline");
  EXPECT_ERROR(Router::get(onednn({{"threads", "0"}})), "give a whole number from 1 to");
}

}  // namespace
}  // namespace opdock::test
