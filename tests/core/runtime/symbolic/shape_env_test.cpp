#include <opdock/describe_symbolic.hpp>
#include <opdock/shape_env.hpp>
#include <support/error_of.hpp>

#include <gmock/gmock.h>

#include <thread>

namespace opdock::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Sizes : public ::testing::Test {
 protected:
  std::vector<std::string> guards() const {
    std::vector<std::string> texts;
    for (const Guard& guard : env->guards()) {
      texts.push_back(describe(guard) + (guard.layout_only ? " (layout)" : ""));
    }
    return texts;
  }

  std::string violation(SymIntList values, bool with_layout = true) const {
    return env->violation(values, with_layout).value_or(Violation{"none", {}}).text;
  }

  const std::shared_ptr<ShapeEnv> env = ShapeEnv::make();
  const SymInt n = env->symbol(10, {.least = 1}, "n");
  const SymInt m = env->symbol(7, {.least = 1}, "m");
};

TEST_F(Sizes, HaveOneNameForEqualPolynomials) {
  EXPECT_EQ(((n + 1) * (m - 1)).bits(), ((m * n) + m - n - 1).bits());
  EXPECT_EQ(describe((n + 1) * (m - 1)), "n*m + m - n - 1");
  EXPECT_EQ(describe(512 - (2 * n)), "512 - 2*n");
  EXPECT_EQ((n + 3 - n).bits(), 3);
  EXPECT_EQ(((n + 1) * (m - 1)).hint(), 66);
}

TEST_F(Sizes, SimplifyDivisions) {
  EXPECT_EQ(describe(n * m * 64 / m), "64*n");
  EXPECT_EQ(describe(n * 64 % 16), "0");
  EXPECT_EQ(describe((n * 64 + 19) % 16), "3");
  EXPECT_EQ(describe((n + 1) * m * 8 / (2 * n + 2)), "4*m");
  EXPECT_EQ(describe(n * 6 / 4), "n + n / 2");
  EXPECT_EQ(describe((((n - 1) / 2 + 1) - 1) / 2 + 1), "(n + 3) / 4");
  EXPECT_EQ(describe(n % 4 / 4), "0");
  EXPECT_THAT(guards(), IsEmpty());
}

TEST_F(Sizes, SimplifyExtremes) {
  EXPECT_EQ(describe(sym_max(n * m, n)), "n*m");
  EXPECT_EQ(describe(sym_min(n, INT64_MAX)), "n");
  EXPECT_EQ(describe(sym_min(512, n)), "min(n, 512)");
  EXPECT_EQ(describe(sym_max(sym_max(n - 2, 0) - 2, 0)), "max(n - 4, 0)");
  EXPECT_THAT(guards(), IsEmpty());
}

TEST_F(Sizes, RoundDown) {
  EXPECT_EQ((-n % 4).hint(), 2);
  EXPECT_EQ((-n / 4).hint(), -3);
  EXPECT_EQ((n % -4).hint(), -2);
  EXPECT_EQ((SymInt(-10) % 4).bits(), 2);
  EXPECT_FALSE(SymInt::always(SymOp::kLe, -n % 4, 0));
  EXPECT_FALSE(-n % 4 <= 0);
  EXPECT_EQ(violation({8, 7}), "(-n) % 4 >= 1, but n is 8");
}

TEST_F(Sizes, NeedNoGuardForWhatAlwaysHolds) {
  EXPECT_TRUE(n * m >= m);
  EXPECT_TRUE((n - 1) * (m - 1) >= 0);
  EXPECT_TRUE(n / 2 * 2 <= n);
  EXPECT_TRUE(sym_min(n, m) <= m);
  EXPECT_TRUE(n % m < m);
  EXPECT_TRUE(2 * n != 2 * m + 1);
  EXPECT_THAT(guards(), IsEmpty());
  EXPECT_EQ(env->range(n % 4 + m), (SizeRange{1, INT64_MAX}));
}

TEST_F(Sizes, RecordEachGuardOnce) {
  EXPECT_TRUE(n > 2);
  EXPECT_TRUE(64 * n >= 190);
  EXPECT_FALSE(n < 3);
  EXPECT_TRUE(n != 1);
  EXPECT_TRUE(n % 2 == 0);
  EXPECT_TRUE(n / 2 * 2 == n);
  EXPECT_TRUE(sym_min(m, 512) == m);
  EXPECT_FALSE(n * m == m * m);
  EXPECT_TRUE(m != n);
  EXPECT_THAT(guards(), ElementsAre("n >= 3", "n % 2 == 0", "m <= 512", "n != m"));
  EXPECT_EQ(violation({4, 512}), "none");
  EXPECT_EQ(violation({4, 4}), "n != m, but n is 4 and m is 4");
  EXPECT_EQ(violation({4, 0}), "m >= 1, but m is 0");
  EXPECT_THAT(env->violation({4, 513})->symbols, ElementsAre(1));
}

TEST_F(Sizes, UseTheOlderOfTwoEqualSymbols) {
  const SymInt k = env->symbol(10);
  const SymInt before = k * m / 3;
  EXPECT_TRUE(k == n);
  EXPECT_EQ((k - n).bits(), 0);
  EXPECT_EQ(describe(env->simplify(before)), "(n*m) / 3");
  EXPECT_TRUE(before == n * m / 3);
  EXPECT_EQ(m.specialize(), 7);
  EXPECT_EQ(describe(k * m), "7*n");
  EXPECT_THAT(guards(), ElementsAre("n == s2", "m == 7"));
}

TEST_F(Sizes, LearnNothingFromLayoutOnlyGuards) {
  {
    const LayoutOnlyGuards scope;
    EXPECT_TRUE(n > 1);
    EXPECT_TRUE(m > 1);
  }
  EXPECT_FALSE(SymInt::always(SymOp::kLt, 1, n));
  EXPECT_TRUE(m > 1);
  EXPECT_THAT(guards(), ElementsAre("n >= 2 (layout)", "m >= 2"));
  EXPECT_EQ(violation({1, 2}), "n >= 2, but n is 1");
  EXPECT_EQ(violation({1, 2}, false), "none");
}

TEST_F(Sizes, GuardADivisorThatCouldBeZero) {
  EXPECT_EQ(describe(m * (n - 1) / (n - 1)), "m");
  EXPECT_THAT(guards(), ElementsAre("n >= 2"));
  EXPECT_EQ(error_of([&] { n / (m - 7); }), "a size of 10 cannot be divided by 0");
}

TEST_F(Sizes, ProveNothingByOverflow) {
  const SymInt k = env->symbol(1, {0, int64_t{1} << 32U});
  EXPECT_FALSE(SymInt::always(SymOp::kLe, k * k * k, int64_t{1} << 62U));
  EXPECT_EQ(env->range(k * k * -4), (SizeRange{INT64_MIN, 0}));
  EXPECT_TRUE(n - 20 < INT64_MAX - 5);
  EXPECT_TRUE(n > INT64_MIN);
  EXPECT_THAT(error_of([&] { n* INT64_MAX; }), HasSubstr("is too large"));
}

TEST_F(Sizes, SpecializeRatherThanGrowWithoutLimit) {
  SymInt x = n;
  int64_t expected = 10;
  for (int64_t i = 0; i < 200; ++i) {
    x = (x * 3 + m) % 11 + x / 2;
    expected = ((expected * 3 + 7) % 11) + (expected / 2);
  }
  EXPECT_EQ(x.hint(), expected);
  EXPECT_EQ(violation({10, 7}), "none");
  EXPECT_THAT(guards(), ::testing::Not(IsEmpty()));
}

TEST_F(Sizes, SubstituteNumbersOrAnotherEnvsSizes) {
  const SymInt size = (n + 1) / 2 * m;
  EXPECT_TRUE(n > m);
  EXPECT_EQ(env->substitute(size, {5, 4}).bits(), 12);
  const std::shared_ptr<ShapeEnv> other = ShapeEnv::make();
  const SymInt k = other->symbol(3);
  EXPECT_EQ(describe(env->substitute(size, {2 * k, 4})), "4*s0");
  EXPECT_EQ(violation({2 * k, 4}), "none");
  EXPECT_EQ(describe(other->guards().at(0)), "s0 >= 3");
  EXPECT_THAT(error_of([&] { env->substitute(size, {5}); }), HasSubstr("m has no value"));
}

TEST_F(Sizes, RefuseToMixEnvsOrToOutliveOne) {
  std::shared_ptr<ShapeEnv> other = ShapeEnv::make();
  const SymInt k = other->symbol(10);
  EXPECT_FALSE(SymInt::always(SymOp::kEq, n, k));
  EXPECT_THAT(error_of([&] { n + k; }), HasSubstr("two ShapeEnvs"));
  other.reset();
  EXPECT_THAT(error_of([&] { k.hint(); }), HasSubstr("outlived"));
  EXPECT_THAT(error_of([&] { n + k; }), HasSubstr("outlived"));
  EXPECT_THAT(error_of([&] { env->symbol(0); }), HasSubstr("outside the symbol's range"));
}

TEST_F(Sizes, AgreeAcrossThreads) {
  std::vector<int64_t> names[2];
  const auto work = [&](std::vector<int64_t>& into) {
    for (int64_t i = 1; i < 300; ++i) into.push_back(((n + i) * m / 3).bits());
  };
  std::thread worker(work, std::ref(names[0]));
  work(names[1]);
  worker.join();
  EXPECT_EQ(names[0], names[1]);
}

}  // namespace
}  // namespace opdock::test
