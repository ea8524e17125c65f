#include <support/tensors.hpp>

#include <algorithm>
#include <cmath>

namespace opdock::test {
namespace {

double share_below(const std::vector<double>& values, double limit) {
  const auto count = std::ranges::count_if(values, [&](double value) { return value < limit; });
  return static_cast<double>(count) / static_cast<double>(values.size());
}

TEST(Random, OneSeedGivesTheSameNumbersOnEveryBackend) {
  const auto draw = [](const Config& config, uint64_t seed) {
    const UseBackends use(config);
    manual_seed(seed);
    const std::vector<double> first = elements(rand({33}));
    EXPECT_NE(elements(rand({33})), first);
    return first;
  };
  EXPECT_EQ(draw({}, 5), draw(backends("reference"), 5));
  EXPECT_NE(draw({}, 5), draw({}, 6));
}

TEST(Random, EachDtypeHasTheRightDistribution) {
  manual_seed(1);
  for (const DType dtype : {kFloat16, kBFloat16, kFloat32, kFloat64}) {
    const std::vector<double> uniform = elements(rand({20'000}, dtype));
    EXPECT_EQ(share_below(uniform, 0), 0) << name(dtype);
    EXPECT_EQ(share_below(uniform, 1), 1) << name(dtype);
    EXPECT_NEAR(share_below(uniform, 0.25), 0.25, 0.012) << name(dtype);
    const std::vector<double> normal = elements(randn({20'000}, dtype));
    for (const double limit : {-2.0, -1.0, 0.0, 0.5, 2.0, 7.0}) {
      EXPECT_NEAR(share_below(normal, limit), std::erfc(-limit / std::sqrt(2)) / 2, 0.012)
          << name(dtype);
    }
  }
}

TEST(Random, DropoutZeroesItsShareAndScalesTheRest) {
  manual_seed(2);
  const Tensor x = ones({20'000});
  EXPECT_TRUE(dropout(x, 0.75, false).is_same(x));
  const std::vector<double> dropped = elements(dropout(x, 0.75, true));
  EXPECT_THAT(dropped, testing::Each(testing::AnyOf(0, 4)));
  EXPECT_NEAR(share_below(dropped, 1), 0.75, 0.012);
}

}  // namespace
}  // namespace opdock::test
