#include <opdock/describe_symbolic.hpp>
#include <support/tensors.hpp>

namespace opdock::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::string geometry(const Tensor& tensor) {
  return describe(tensor) + " " + describe_list(tensor.sym_strides()) + " " +
         describe(tensor.sym_storage_offset());
}

TEST(FakeTensors, HaveMetadataAndNoElements) {
  const Tensor x = to_fake(slice(t(counting({3, 4})), 0, 1));
  EXPECT_EQ(geometry(x), "float32[3, 3] [1, 4] 1");
  const Tensor y = lt(x, ones({3}));
  EXPECT_TRUE(y.is_fake());
  EXPECT_EQ(geometry(y), "bool[3, 3] [1, 3] 0");
  EXPECT_ERROR(sum(x).item(), "is fake");
  EXPECT_ERROR(x.data(), "is fake");
  EXPECT_ERROR(x.mutable_data(), "is fake");
  EXPECT_ERROR(to_dlpack(x), "is fake");
  EXPECT_ERROR(mm(x, ones({2, 2})), "aten::mm: self is 3x3 and mat2 is 2x2");
}

TEST(FakeTensors, CostNoMemory) {
  const FakeMode mode;
  const Tensor x = randn({1 << 24, 1 << 24});
  EXPECT_EQ(geometry(softmax(matmul(x, t(x)), 1)), "float32[16777216, 16777216] [16777216, 1] 0");
  EXPECT_ERROR(empty({1LL << 40, 1LL << 40}), "is too large");
}

TEST(FakeTensors, ComeFromEveryFactoryInTheModeOnly) {
  EXPECT_ERROR(
      {
        const FakeMode mode;
        EXPECT_TRUE(arange(5).is_fake());
        EXPECT_TRUE(tensor<float>({1, 2}).is_fake());
        EXPECT_TRUE(scalar_tensor(1).is_fake());
        zeros({-1});
      },
      "negative");
  EXPECT_FALSE(zeros({2}).is_fake());
}

TEST(FakeTensors, LeaveTheGeneratorAlone) {
  manual_seed(3);
  const std::vector<double> expected = elements(rand({4}));
  manual_seed(3);
  {
    const FakeMode mode;
    rand({100});
    randn({100}, kFloat64);
  }
  EXPECT_EQ(elements(rand({4})), expected);
}

TEST(FakeTensors, CountAndRefuseWritesAsRealOnesDo) {
  const Tensor x = make_fake({2, 3}, {}, kInt32);
  const Tensor row = select(x, 0, 1);
  EXPECT_TRUE(add_(row, 1).is_same(row));
  fill_(x, 2);
  EXPECT_EQ(x.version(), 2);
  EXPECT_ERROR(add_(x, 0.5), "cannot be written to a tensor of int32");
  EXPECT_ERROR(add_(row, x), "their sizes must match");
  EXPECT_ERROR(add_(expand(row, {2, 3}), 1), "its elements share memory");
  const Tensor frozen = ones({2});
  frozen.freeze();
  EXPECT_ERROR(relu_(to_fake(frozen)), "clone it first");
  EXPECT_EQ(x.version(), 2);
}

TEST(FakeTensors, NeverWriteToRealOnes) {
  const Tensor real = counting({3});
  const Tensor fake = to_fake(real);
  EXPECT_ERROR(add_(real, fake), "whose storage is real");
  Tensor part;
  {
    const FakeMode mode;
    add_(real, fake);
    part = slice(real, 0, 1);
    fill_(part, 7);
  }
  EXPECT_TRUE(part.is_fake() && part.shares_storage(real));
  EXPECT_ERROR(fill_(part, 7), "whose storage is real");
  EXPECT_THAT(elements(real), ElementsAre(0, 1, 2));
}

TEST(FakeTensors, ReachAUsersOperatorThroughItsFakeKernelOrItsDecomposition) {
  Library library("faked");
  library.def("twice(Tensor self) -> Tensor").impl("twice", kCPU, [](const Tensor& self) {
    return mul(self, 2);
  });
  const Operator& twice = *find_operator("faked::twice");
  const Tensor x = make_fake({2, 3}, {}, kFloat32);
  EXPECT_ERROR(twice.call({x}), "faked::twice: nothing says what it gives for fake tensors");
  {
    const Library more =
        Library("faked").impl("twice", kComposite, [](const Tensor& self) { return t(self); });
    EXPECT_EQ(describe(twice.call({x})[0].tensor()), "float32[3, 2]");
  }
  library.impl("twice", kFake, [](const Tensor& self) { return empty_like(self, kInt8); });
  EXPECT_EQ(describe(twice.call({x})[0].tensor()), "int8[2, 3]");
}

TEST(FakeConverter, KeepsAliasing) {
  const Tensor base = counting({4, 6});
  FakeConverter convert;
  const Tensor a = convert(base);
  const Tensor b = convert(slice(base, 1, 1, 6, 2));
  EXPECT_EQ(geometry(b), "float32[4, 3] [6, 2] 1");
  EXPECT_TRUE(a.shares_storage(b) && !a.shares_storage(base));
  EXPECT_TRUE(convert(base).is_same(a));
  EXPECT_FALSE(convert(clone(base)).shares_storage(a));
  EXPECT_FALSE(convert(Tensor()).defined());
  EXPECT_ERROR(convert(clone(base), {0}), "give the FakeConverter a ShapeEnv");
}

TEST(FakeConverter, GivesEachDynamicDimensionASymbol) {
  const std::shared_ptr<ShapeEnv> env = ShapeEnv::make();
  FakeConverter convert(env);
  const Tensor square = ones({3, 3});
  EXPECT_EQ(geometry(convert(square)), "float32[s0, s1] [s1, 1] 0");
  EXPECT_EQ(geometry(convert(transpose(ones({2, 1, 8}), 0, 1), {0, 1})),
            "float32[s2, s3, 8] [8, 8*s2, 1] 0");
  EXPECT_EQ(geometry(convert(expand(ones({4}), {2, 4}), {-1})), "float32[2, s4] [0, 1] 0");
  EXPECT_EQ(geometry(convert(ones({2, 0}))), "float32[s5, 0] [1, 1] 0");
  EXPECT_EQ(geometry(convert(ones({2, 0}), {1})), "float32[2, s6] [max(s6, 1), 1] 0");
  EXPECT_THAT(env->guards(), IsEmpty());
  EXPECT_ERROR(convert(square, {0}), "other dynamic dimensions");
  EXPECT_ERROR(convert(ones({2}), {1}), "out of range");
}

TEST(SymbolicTensors, KeepTheirEnvAlive) {
  Tensor x = FakeConverter(ShapeEnv::make())(ones({2, 7}));
  const SymInt length = x.sym_size(1);
  Tensor number = wrap(length + 1);
  Tensor stretched = expand(ones({1}), {length});
  x = {};
  EXPECT_EQ(describe(stretched), "float32[s1]");
  stretched = {};
  EXPECT_EQ(describe(wrapped_value(number)), "s1 + 1");
  number = {};
  EXPECT_ERROR(length.hint(), "outlived");
}

TEST(SymbolicTensors, TakeASizeAsAWeakNumber) {
  const std::shared_ptr<ShapeEnv> env = ShapeEnv::make();
  const SymInt n = env->symbol(5);
  const Tensor scaled = div(ones({2}, kFloat16), n);
  EXPECT_TRUE(scaled.is_fake());
  EXPECT_EQ(describe(scaled), "float16[2]");
  EXPECT_THAT(env->guards(), IsEmpty());
}

}  // namespace
}  // namespace opdock::test
