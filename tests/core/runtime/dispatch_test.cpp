#include <support/tensors.hpp>

namespace opdock::test {
namespace {

using testing::ElementsAre;

std::vector<std::string> matching(std::string_view pattern) {
  std::vector<std::string> names;
  for (const Operator* op : match_operators(pattern)) names.emplace_back(op->name());
  return names;
}

TEST(Operators, AreFoundAsUsersWriteThem) {
  EXPECT_EQ(find_operator("aten::add.Tensor"), &ops::aten::add_Tensor);
  EXPECT_EQ(find_operator("aten::add"), nullptr);
  EXPECT_THAT(matching("ADD"),
              ElementsAre("aten::add.Scalar", "aten::add.Tensor", "aten::add.out", "sym::add"));
  EXPECT_THAT(matching("aten::mm.default"), ElementsAre("aten::mm"));
  EXPECT_THAT(matching("torch.ops.aten.add.Tensor"), ElementsAre("aten::add.Tensor"));
  EXPECT_THAT(matching("?mm.out"), ElementsAre("aten::bmm.out"));
  EXPECT_THAT(matching("core::*"),
              ElementsAre("core::argsort", "core::argsort.out", "core::div_trunc",
                          "core::div_trunc.out", "core::random_bits"));
}

TEST(BoxedCall, FillsInDefaultsAndConvertsNumbers) {
  const Tensor x = counting({2, 2});
  const auto result = [](const Operator& op, ListRef<ValueRef> args) {
    return elements(op.call(args).at(0).tensor());
  };
  EXPECT_THAT(result(ops::aten::add_Tensor, {x, x, 2}), ElementsAre(0, 3, 6, 9));
  EXPECT_THAT(result(ops::aten::add_Tensor, {x, 0.5}), ElementsAre(0.5, 1.5, 2.5, 3.5));
  EXPECT_THAT(result(ops::aten::sum_dim_IntList, {x, 0}), ElementsAre(2, 4));
  EXPECT_THAT(result(ops::aten::sum_dim_IntList, {x, std::nullopt}), ElementsAre(6));
  EXPECT_EQ(ops::aten::native_layer_norm.call({x, 2, Tensor(), Tensor(), 1}).size(), 3);
}

TEST(BoxedCall, TakesOutLastAndReturnsIt) {
  const Tensor x = counting({2});
  const Tensor out = empty({2});
  EXPECT_TRUE(ops::aten::mul_out.call({x, 3, out}).at(0).tensor().is_same(out));
  EXPECT_THAT(elements(out), ElementsAre(0, 3));
}

TEST(BoxedCall, NamesTheArgumentThatIsWrong) {
  const Tensor x = counting({2});
  const Operator& op = ops::aten::transpose_int;
  EXPECT_ERROR(op.call({x, 0}), "aten::transpose.int: dim1 is missing");
  EXPECT_ERROR(op.call({x, 0, 0.5}), "dim1 must be int, not float");
  EXPECT_ERROR(op.call({x, 0, 0, 0}), "4 arguments are too many");
  EXPECT_ERROR(op.call({Tensor(), 0, 0}), "self is None");
  EXPECT_ERROR(op.call({x, 0, 0}, {}), "room for 0");
}

}  // namespace
}  // namespace opdock::test
