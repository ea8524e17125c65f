// What the primitives promise where PyTorch has no such operator, or leaves the result open.
#include <opdock/host_data.hpp>
#include <support/error_of.hpp>
#include <support/tensors.hpp>

#include <cmath>

namespace opdock::test {
namespace {

using testing::ElementsAre;

class Primitives : public testing::TestWithParam<const char*> {
  UseBackends use_{backends(GetParam())};
};

TEST_P(Primitives, IntegerDivisionIsExactAndNeverTraps) {
  const Tensor x = tensor<int32_t>({7, -7, 7, INT32_MIN, INT32_MAX});
  const Tensor y = tensor<int32_t>({-2, 2, 0, -1, 1});
  EXPECT_THAT(elements(core::div_trunc(x, y)), ElementsAre(-3, -3, 0, INT32_MIN, INT32_MAX));
  EXPECT_THAT(elements(fmod(x, y)), ElementsAre(1, -1, 0, 0, 0));
  EXPECT_EQ(core::div_trunc(tensor<int64_t>({INT64_MAX - 1}), wrap(2)).item().to_int(),
            INT64_MAX / 2);
}

TEST_P(Primitives, SortsAreStableWithNaNGreatest) {
  const Tensor x = tensor<float>({NAN, 0, 2, -0.0F, -NAN, INFINITY, 2, -1});
  EXPECT_THAT(elements(core::argsort(x, 0)), ElementsAre(7, 1, 3, 2, 6, 5, 0, 4));
  EXPECT_THAT(elements(std::get<1>(topk(x, 6))), ElementsAre(0, 4, 5, 2, 6, 1));
  EXPECT_THAT(elements(std::get<1>(topk(x, 4, 0, false))), ElementsAre(7, 1, 3, 2));
}

TEST_P(Primitives, ScatterWritesInPlaceUnlessItReadsWhatItWrites) {
  const Tensor x = tensor<int64_t>({2, 0, 1});
  EXPECT_THAT(elements(scatter_(x, 0, tensor<int64_t>({1}), tensor<int64_t>({0}))),
              ElementsAre(2, 0, 1));
  EXPECT_THAT(elements(scatter_(x, 0, x, x)), ElementsAre(0, 1, 2));
  EXPECT_THAT(elements(scatter_(x, 0, tensor<int64_t>({1, 2}), x)), ElementsAre(0, 0, 1));
}

TEST_P(Primitives, ABitcastSharesItsElements) {
  const Tensor x = tensor<float>({1, -2});
  const Tensor bits = view(x, kInt32);
  EXPECT_THAT(elements(bits), ElementsAre(0x3F800000, -0x40000000));
  bitwise_xor_(bits, wrap(INT32_MIN));
  EXPECT_THAT(elements(x), ElementsAre(-1, 2));
  EXPECT_ERROR(view(x, kInt16), "both must be numbers of one width");
  EXPECT_ERROR(view(zeros({2}, kUInt8), kBool), "cannot be viewed as bool");
}

INSTANTIATE_TEST_SUITE_P(, Primitives, testing::Values(BUILT_IN_BACKENDS));

}  // namespace
}  // namespace opdock::test
