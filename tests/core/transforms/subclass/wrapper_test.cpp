#include <support/tensors.hpp>

#include "pair.hpp"

namespace opdock::test {
namespace {

using testing::ElementsAre;

/// float32, kept as int8 and a scale. It computes on a widened copy, whatever the operator.
class Scaled : public Subclass {
 public:
  Scaled(Tensor codes, double scale) : codes_(std::move(codes)), scale_(scale) {}

  static Tensor of(const Tensor& codes, double scale) {
    return make_wrapper(codes, kFloat32, std::make_shared<Scaled>(codes, scale));
  }

  bool dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
    if (&op == &ops::aten::exp) call_default(op, args, results);
    const auto widen = [](const Tensor& tensor) {
      const Scaled* scaled = subclass_as<Scaled>(tensor);
      return scaled != nullptr ? mul(scaled->codes_, scaled->scale_) : tensor;
    };
    op.call(MappedArguments(args, widen), results);
    return true;
  }

  std::vector<Tensor> inner() const override { return {codes_}; }

 private:
  Tensor codes_;
  double scale_;
};

TEST(Wrapper, HasMetadataAndNoElements) {
  const Tensor x = Scaled::of(t(tensor<int8_t>({1, 2, 3, 4}, {2, 2})), 0.5);
  EXPECT_EQ(describe(x), "float32[2, 2]");
  EXPECT_THAT(listed(x.strides()), ElementsAre(1, 2));
  EXPECT_THAT(elements(linear(ones({2}), x)), ElementsAre(2, 3));
  EXPECT_ERROR(x.at({0, 0}), "no elements");
  EXPECT_ERROR(exp(x), "no default behaviour");
  const KeyScope unhandled({}, Key::kSubclass);
  EXPECT_TRUE(relu(x).is_fake());
}

TEST(Wrapper, AViewThatWouldLoseWritesIsAnError) {
  EXPECT_ERROR(t(Scaled::of(tensor<int8_t>({1}), 1)), "which is not this view of float32[1]");
}

TEST(Wrapper, ItsViewsShareItsStorageAndItsVersion) {
  const Tensor x = Pair::of(counting({2, 2}), zeros({2, 2}));
  const Tensor column = select(t(x), 0, 1);
  EXPECT_TRUE(column.shares_storage(x));
  EXPECT_FALSE(clone(x).shares_storage(x));
  EXPECT_EQ(column.storage_offset(), 1);
  EXPECT_THAT(listed(column.strides()), ElementsAre(2));

  const uint64_t before = x.version();
  EXPECT_TRUE(ops::aten::add__Tensor.call({column, 10})[0].tensor().is_same(column));
  EXPECT_EQ(x.version(), before + 1);
  EXPECT_THAT(all_elements(x), ElementsAre(0, 11, 2, 13, 0, 10, 0, 10));
}

TEST(Wrapper, AFrozenOneRefusesAWriteBeforeItsHandlerRuns) {
  const Tensor x = Pair::of(zeros({1}), ones({1}));
  x.freeze();
  EXPECT_ERROR(add_(x, 1), "constant");
  EXPECT_THAT(all_elements(x), ElementsAre(0, 1));
}

TEST(Wrapper, NestsAndMixesWithOtherSubclasses) {
  const auto log = std::make_shared<CallLog>();
  const Tensor inner = Pair::of(full({1}, 1.0), logging_tensor(full({1}, 2.0), log));
  const Tensor x = logging_tensor(Pair::of(inner, full({1}, 3.0)), std::make_shared<CallLog>());
  mul_(view(x, {1, 1}), Scaled::of(tensor<int8_t>({4}), 0.5));
  EXPECT_THAT(all_elements(x), ElementsAre(2, 4, 6));
  EXPECT_EQ(x.version(), 1);
  EXPECT_THAT(log->text(), testing::HasSubstr("aten::mul_.Tensor"));
}

TEST(Wrapper, IsRebuiltAroundOtherLeaves) {
  const auto log = std::make_shared<CallLog>();
  const Tensor x = logging_tensor(Pair::of(zeros({1}), zeros({1})), log);
  const Tensor rebuilt = with_leaves(x, {counting({2}), ones({2})});
  EXPECT_THAT(all_elements(add(rebuilt, rebuilt)), ElementsAre(0, 2, 2, 2));
  EXPECT_THAT(log->text(), testing::HasSubstr("float32[2] = aten::add.Tensor"));
  EXPECT_ERROR(with_leaves(x, {ones({1})}), "has 2 leaves, and cannot be rebuilt around 1");
  const Tensor codes = tensor<int8_t>({1});
  EXPECT_ERROR(with_leaves(Scaled::of(codes, 1), codes), "override Subclass::rebuild");
}

TEST(Wrapper, TheNanFinderLooksInsideIt) {
  const Tensor x = Pair::of(ones({1}), full({1}, -1.0));
  NanFinder finder;
  const UseMode use(finder);
  EXPECT_ERROR(sqrt(x), "the first NaN comes from aten::sqrt");
}

}  // namespace
}  // namespace opdock::test
