// What the core does around a kernel: promotion, and writing to the caller's tensors.
#include <support/tensors.hpp>

namespace opdock::test {
namespace {

using testing::ElementsAre;

TEST(Writes, AnOverlappingInputIsReadBeforeItChanges) {
  const Tensor shifted = counting({5});
  add_(slice(shifted, 0, 1, 5), slice(shifted, 0, 0, 4));
  EXPECT_THAT(elements(shifted), ElementsAre(0, 1, 3, 5, 7));

  const Tensor square = counting({2, 2});
  EXPECT_THAT(elements(copy_(square, t(square))), ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(elements(mm_out(square, square, square)), ElementsAre(2, 6, 3, 11));
  EXPECT_THAT(elements(sub_(square, select(square, 0, 0))), ElementsAre(0, 0, 1, 5));
}

TEST(Writes, OverlapIsSeenAcrossStoragesThatBorrowOneMemory) {
  const Tensor base = counting({40});
  add_(from_dlpack(to_dlpack(slice(base, 0, 1, 40))), slice(base, 0, 0, 39));
  EXPECT_EQ(base.at(39).to_int(), 39 + 38);
  EXPECT_EQ(base.at(20).to_int(), 20 + 19);
}

TEST(Writes, GoOnlyToTheElementsOfAStridedView) {
  const Tensor base = zeros({2, 3});
  fill_(select(base, 1, 1), 7);
  exp_out(select(base, 1, 2), zeros({2}, kFloat64));
  EXPECT_THAT(elements(base), ElementsAre(0, 7, 1, 0, 7, 1));
}

TEST(Writes, EachBumpsTheVersionThatViewsShare) {
  const Tensor base = counting({2, 2});
  const Tensor view = t(base);
  const uint64_t before = base.version();
  relu(view);
  EXPECT_EQ(base.version(), before);
  relu_(view);
  mul_(base, 2);
  mm_out(view, ones({2, 2}), ones({2, 2}));
  add_(base, view);
  EXPECT_EQ(base.version(), before + 4);
}

TEST(Writes, AreRefusedWhereTheResultDoesNotFit) {
  const Tensor row = counting({3});
  const Tensor frozen = counting({3});
  frozen.freeze();
  EXPECT_ERROR(add_(row, counting({2, 3})), "aten::add_.Tensor: the result is 2x3");
  EXPECT_ERROR(mul_(arange(3), 0.5), "float32 and cannot be written to a tensor of int64");
  EXPECT_ERROR(relu_(expand(row, {2, 3})), "share memory");
  EXPECT_ERROR(relu_(as_strided(row, {2, 2}, {1, 1})), "share memory");
  EXPECT_ERROR(add_(frozen, row), "constant");
  EXPECT_ERROR(copy_(frozen, slice(frozen, 0, 0, 1)), "constant");
  EXPECT_ERROR(fill_(empty({1}, kInt8), 300), "300 does not fit in int8");
  EXPECT_THAT(elements(frozen), ElementsAre(0, 1, 2));
}

TEST(Writes, MayInterleaveIfNoPlaceComesTwice) {
  const Tensor base = zeros({8});
  fill_(as_strided(base, {3, 2}, {2, 3}), 1);
  EXPECT_THAT(elements(base), ElementsAre(1, 0, 1, 1, 1, 1, 0, 1));
}

TEST(Promotion, ANumberIsNotNarrowedToAHalfType) {
  const Tensor x = full({2}, 3388, kFloat16);
  const Tensor quotient = x / 524288;
  EXPECT_EQ(quotient.dtype(), kFloat16);
  EXPECT_NEAR(quotient.at(0).to_double(), 0.006462, 2e-6);
  EXPECT_EQ(elements(div_(x, 524288)), elements(quotient));
}

TEST(Promotion, TensorsWithDimensionsDecideWithinACategory) {
  const Tensor bytes = ones({2}, kUInt8);
  EXPECT_EQ((bytes + 1).dtype(), kUInt8);
  EXPECT_EQ((bytes + ones({}, kInt64)).dtype(), kUInt8);
  EXPECT_EQ((bytes + 1.0).dtype(), kFloat32);
  EXPECT_EQ((bytes + ones({}, kFloat64)).dtype(), kFloat64);
  EXPECT_EQ((1 / bytes).dtype(), kFloat32);
  EXPECT_THAT(elements(5 - bytes), ElementsAre(4, 4));
}

TEST(Errors, NameTheOperatorThatTheUserCalled) {
  const Tensor x = counting({2, 3});
  EXPECT_EQ(error_of([&] { mm(x, counting({4, 5})); }),
            "aten::mm: self is 2x3 and mat2 is 4x5; their inner sizes must match");
  EXPECT_ERROR(softmax(x, 2), "aten::softmax.int: dimension 2 is out of range");
  EXPECT_ERROR(where(gt(x, 0), x, counting({2})), "2x3 and a vector of 2 do not broadcast");
  EXPECT_ERROR(silu(arange(2)),
               "aten::silu: it is not defined for int64; convert to one of float16");
  EXPECT_ERROR(silu(arange(0)), "not defined for int64");
  EXPECT_ERROR(gelu(x, "tan"), "did you mean \"tanh\"?");
  EXPECT_ERROR(relu(Tensor()), "aten::relu: self is None");
}

}  // namespace
}  // namespace opdock::test
