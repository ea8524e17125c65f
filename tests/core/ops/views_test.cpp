#include <support/tensors.hpp>

#include <algorithm>
#include <random>

namespace opdock::test {
namespace {

/// Whether any strides read these storage offsets, in row-major order, under `sizes`.
bool can_be_viewed(const std::vector<double>& offsets, const std::vector<int64_t>& sizes) {
  for (size_t i = 0; i < offsets.size(); ++i) {
    double expected = offsets[0];
    size_t block = 1;
    for (size_t d = sizes.size(); d-- > 0; block *= sizes[d]) {
      if (sizes[d] == 1) continue;
      const size_t index = i / block % sizes[d];
      expected += static_cast<double>(index) * (offsets[block] - offsets[0]);
    }
    if (offsets[i] != expected) return false;
  }
  return true;
}

TEST(Views, ReshapeCopiesOnlyWhenNoStridesWouldDo) {
  std::mt19937 random(7);
  const auto below = [&](int64_t count) { return static_cast<int64_t>(random() % count); };
  int views = 0;
  for (int round = 0; round < 3000; ++round) {
    Tensor x = counting({1 + below(4), 1 + below(4), 1 + below(3), 2 * (1 + below(3))});
    if (below(2) == 0) x = transpose(x, below(4), below(4));
    if (below(2) == 0) x = slice(x, below(4), 0, 1 + below(4), 1 + below(2));
    if (below(4) == 0) x = expand(x, {2, -1, -1, -1, -1});
    std::vector<int64_t> sizes(1 + below(4), 1);
    for (int64_t rest = x.numel(), factor = 2; rest > 1; ++factor) {
      for (; rest % factor == 0; rest /= factor) sizes[below(std::ssize(sizes))] *= factor;
    }
    const Tensor reshaped = reshape(x, sizes);
    ASSERT_EQ(elements(reshaped), elements(x)) << round;
    ASSERT_EQ(reshaped.shares_storage(x), can_be_viewed(elements(x), sizes)) << round;
    views += static_cast<int>(reshaped.shares_storage(x) && !x.is_contiguous());
  }
  EXPECT_GT(views, 200);
}

TEST(Views, ExtremeArgumentsDoNotOverflow) {
  const Tensor x = counting({3, 2});
  EXPECT_THAT(elements(slice(x, 0, INT64_MIN, INT64_MAX, INT64_MAX)), testing::ElementsAre(0, 1));
  EXPECT_EQ(full({1}, UINT64_MAX, kFloat32).item().to_double(), 0x1p64);
  EXPECT_ERROR(arange((int64_t{1} << 60) + 1, int64_t{1} << 60, 2), "do not lead");
  EXPECT_ERROR(arange(0, 1e300, 5e299, kInt64), "does not fit in int64");
  EXPECT_ERROR(select(x, 0, INT64_MIN), "out of range");
  EXPECT_ERROR(view(x, {INT64_MAX, INT64_MAX, -1}), "too large");
  EXPECT_ERROR(expand(x, {INT64_MAX, 3, 2}), "too large");
  EXPECT_ERROR(as_strided(x, {2}, {1}, INT64_MAX), "does not fit");
}

}  // namespace
}  // namespace opdock::test
