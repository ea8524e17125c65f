#include <support/function_mode.hpp>
#include <support/tensors.hpp>

#include <cmath>

namespace opdock::test {
namespace {

using testing::ElementsAre;

TEST(NanFinder, NamesTheOperatorThatFirstMakesANanInEachFloatingDtype) {
  for (const DType dtype : {kFloat16, kBFloat16, kFloat32, kFloat64}) {
    const Tensor x = to(tensor<float>({1, 0, -INFINITY}), dtype);
    NanFinder finder;
    const UseMode use(finder);
    EXPECT_THAT(elements(mul(x, -1)), ElementsAre(-1, 0, INFINITY));
    EXPECT_ERROR(relu(log(x)), "the first NaN comes from aten::log(" + describe(x) + ")");
  }
}

TEST(NanFinder, NamesThePieceOfAComposite) {
  const Tensor x = tensor<float>({INFINITY, 0}, {1, 2});
  const Tensor y = zeros({2, 1});
  NanFinder finder;
  const UseMode use(finder);
  EXPECT_ERROR(matmul(x, y), "aten::matmul: the first NaN comes from aten::mm(");
}

TEST(NanFinder, BlamesNoCallForPassingOneOn) {
  const Tensor x = tensor<float>({NAN, -1});
  NanFinder finder;
  const UseMode use(finder);
  EXPECT_TRUE(std::isnan(sum(add_(exp(x), 1)).item().to_double()));
  EXPECT_ERROR(sqrt(slice(x, 0, 1)), "aten::sqrt(float32[1])");
  EXPECT_ERROR(full({2}, NAN), "aten::full([2], nan");
}

TEST(NanFinder, SeesWritesThroughStridesAndIntoOut) {
  const Tensor x = tensor<float>({1, NAN, 4, NAN, -1, NAN});
  const Tensor out = full({1}, NAN);
  NanFinder finder;
  const UseMode use(finder);
  sqrt_(slice(x, 0, 0, 4, 2));
  EXPECT_ERROR(sqrt_out(out, slice(x, 0, 4, 5)), "aten::sqrt.out(");
  EXPECT_ERROR(sqrt_(slice(x, 0, 0, 6, 2)), "aten::sqrt_(");
}

TEST(NanFinder, IgnoresWhatEmptyLeavesInMemory) {
  FunctionMode poison([](const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
    op.call(args, results);
    if (op.name().starts_with("aten::empty")) fill_(results[0].tensor(), NAN);
  });
  NanFinder finder;
  const UseMode first(poison);
  const UseMode second(finder);
  const Tensor x = empty({2, 2});
  ASSERT_TRUE(std::isnan(x.at({1, 1}).to_double()));
  copy_(select(t(x), 0, 0), ones({2}));
  clone(x);
  empty_like(ones({2}));
  empty_strided({2}, {2});
  EXPECT_THAT(elements(fill_(x, 1)), ElementsAre(1, 1, 1, 1));
}

TEST(NanFinder, AddsNothingToATraceOfAnyKind) {
  for (const TraceKind kind : {TraceKind::kReal, TraceKind::kFake, TraceKind::kSymbolic}) {
    const auto function = [](TensorList inputs) {
      NanFinder finder;
      const UseMode use(finder);
      return sqrt_(exp(inputs[0]));
    };
    const ir::Graph graph = trace(function, ones({2}), {.kind = kind});
    EXPECT_EQ(graph.nodes().size(), 2);
    if (kind != TraceKind::kSymbolic) continue;
    EXPECT_THAT(elements(ir::Interpreter(graph)(zeros({3}))[0]), ElementsAre(1, 1, 1));
  }
}

}  // namespace
}  // namespace opdock::test
