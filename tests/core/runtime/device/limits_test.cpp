// sim refuses any call over its limits, and the policy refuses any fallback.
#include "fixture.hpp"

namespace opdock::test {
namespace {

class Limits : public testing::TestWithParam<Options> {
  UseBackends use_{sim(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(
    , Limits,
    testing::Values(Options(), Options{{"host_numbers", "false"}}, Options{{"narrow", "true"}},
                    Options{{"alignment", "16"}}, Options{{"max_rank", "2"}},
                    Options{{"max_buffer", "1200"}, {"contiguous", "true"}},
                    Options{{"narrow", "true"}, {"alignment", "64"}, {"max_rank", "2"}}));

/// One layout of each kind, all of sizes 2x3x4.
std::vector<Tensor> layouts(DType dtype) {
  const auto numbers = [&](IntList sizes) { return uploaded(to(counting(sizes), dtype)); };
  return {numbers({2, 3, 4}),
          permute(numbers({4, 2, 3}), {1, 2, 0}),
          slice(numbers({2, 3, 9}), 2, 1, 9, 2),
          view(slice(numbers({25}), 0, 1), {2, 3, 4}),
          expand(numbers({3, 1}), {2, 3, 4}),
          expand(select(numbers({2}), 0, 1), {2, 3, 4})};
}

constexpr size_t kLayouts = 6;
constexpr size_t kWritableLayouts = 4;

TEST_P(Limits, PointwiseCallsTakeEveryLayout) {
  for (const DType dtype : {kFloat32, kInt64, kUInt8}) {
    for (size_t a = 0; a < kLayouts; ++a) {
      for (size_t b = 0; b < kLayouts; ++b) {
        SCOPED_TRACE(testing::Message() << name(dtype) << " " << a << " " << b);
        expect_as_on_host(default_device(),
                          [&] { return layouts(dtype)[a] * layouts(dtype)[b] + 3; });
      }
    }
  }
}

TEST_P(Limits, WritesReachTheirViewAndNothingElse) {
  for (const DType dtype : {kFloat32, kInt64}) {
    for (size_t to = 0; to < kWritableLayouts; ++to) {
      for (size_t from = 0; from < kLayouts; ++from) {
        SCOPED_TRACE(testing::Message() << name(dtype) << " " << to << " " << from);
        expect_as_on_host(default_device(), [&] {
          const Tensor target = layouts(dtype)[to];
          copy_(target, layouts(kInt16)[from]);
          add_(target, layouts(dtype)[from]);
          fill_(select(target, 1, 1), -1);
          const auto count = static_cast<int64_t>(target.storage().abi.bytes) / element_size(dtype);
          return make_view(target, count, 0);
        });
      }
    }
  }
}

TEST_P(Limits, OtherCallsTakeStridedTensors) {
  expect_as_on_host(default_device(), [] {
    const Tensor x = t(slice(uploaded(counting({4, 6})), 1, 1, 6, 2));
    const Tensor index = t(tensor<int64_t>({3, 0, 1, 2, 2, 2}, {2, 3}));
    return cumsum(gather(x, 1, index), 0) + sum(x, {1}, true);
  });
}

TEST_P(Limits, ANumberKeepsItsPrecisionInHalfArithmetic) {
  expect_as_on_host(default_device(), [] { return full({2}, 0.001, kFloat16) * 100000.0; });
  expect_as_on_host(default_device(), [] { return full({2}, 0.001, kFloat16) * full({}, 1e5); });
}

TEST(NarrowDevice, Int64TakesHalfTheMemoryAndIsChecked) {
  const UseBackends use(sim({{"narrow", "true"}}));
  const Tensor wide = allocate_tensor({1024}, kInt64);
  fill_(wide, int64_t{1} << 40);
  EXPECT_ERROR(to(wide, default_device(), kInt64), "1099511627776 does not fit in int32");
  EXPECT_ERROR(add(arange(2), int64_t{1} << 40), "aten::add.Scalar: 1099511627776 does not fit");
  const Tensor some = fill_(slice(wide, 0, 0, 1024, 1023), INT32_MIN);
  const Tensor there = uploaded(some);
  EXPECT_THAT(elements(there), ElementsAre(INT32_MIN, INT32_MIN));
  EXPECT_EQ(memory_stats(there.device()).in_use, 4096);
  EXPECT_ERROR(view(there, kFloat64), "stores int64 as int32");
}

TEST(NarrowDevice, Float64IsHeldButFallsBack) {
  const UseBackends use(sim({{"narrow", "true"}}, FallbackPolicy::kAllow));
  const Tensor x = tensor<double>({0.1, 0.2});
  EXPECT_THAT(elements(to(transfer(x, kHost), x.device(), kFloat32)), ElementsAre(0.1F, 0.2F));
  EXPECT_THAT(fallbacks(), IsEmpty());
  EXPECT_THAT(elements(relu(x)), ElementsAre(0.1, 0.2));
  EXPECT_THAT(fallbacks(), ElementsAre("aten::relu reference 1"));
}

TEST(RankLimit, ACallThatCannotBeFlattenedFallsBack) {
  const UseBackends use(sim({{"max_rank", "2"}}));
  EXPECT_ERROR(cumsum(ones({2, 2, 2}), 1), "takes at most 2 dimensions, and the call has 3");
}

TEST(BufferLimit, ATensorOverItIsAnError) {
  const UseBackends use(sim({{"max_buffer", "1000"}}));
  EXPECT_EQ(empty({250}).numel(), 250);
  EXPECT_ERROR(empty({251}), "1004 bytes is over the limit of 1000 for one buffer on sim:0");
}

TEST(BufferLimit, ACallWhoseCopyOrTemporaryIsOverItFallsBack) {
  const UseBackends use(
      sim({{"max_buffer", "1000"}, {"contiguous", "true"}}, FallbackPolicy::kAllow));
  EXPECT_EQ(sum(expand(ones({1}), {1000})).item().to_double(), 1000);
  // The decomposition widens to float32.
  EXPECT_EQ(sigmoid(zeros({400}, kFloat16)).at(399).to_double(), 0.5);
  EXPECT_THAT(fallbacks(),
              ElementsAre("aten::sigmoid reference 1", "aten::sum.dim_IntList reference 1"));
  const UseBackends strict(sim({{"max_buffer", "1000"}}));
  EXPECT_ERROR(sigmoid(zeros({400}, kFloat16)), "needs a buffer over the device's limit");
}

}  // namespace
}  // namespace opdock::test
