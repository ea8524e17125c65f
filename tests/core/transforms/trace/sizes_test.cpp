// Symbolic traces: size nodes, ranges and guards.
#include <random>

#include "fixture.hpp"

namespace opdock::test {
namespace {

using Sizes = Trace;
constexpr TraceKind kSymbolic = TraceKind::kSymbolic;

template <class Function>
ir::Interpreter symbolic(const Function& function, TensorList inputs) {
  return ir::Interpreter(trace(function, inputs, {.kind = kSymbolic}));
}

TEST_F(Sizes, ArithmeticThatAnOperatorTakesBecomesNodes) {
  const auto function = [](TensorList x) {
    const SymInt n = x[0].sym_size(0);
    return n * n > 3 ? ones({(n + 1) * 2, 3}) : x[0];
  };
  const ir::Graph graph =
      trace(function, ones({4}), {.kind = kSymbolic, .dims = {{{"n", {1, 9}}}}});
  EXPECT_EQ(to_text(graph), R"(graph(%x0: float32[n]):
  require 1 <= n <= 9
  require n*n >= 4
  %1: n = aten::sym_size.int(%x0, 0)
  %2: n + 1 = sym::add(%1, 1)
  %3: 2*n + 2 = sym::mul(%2, 2)
  %4: float32[2*n + 2, 3] = aten::ones([%3, 3])
  return %4
)");
  const ir::Interpreter replay(graph);
  EXPECT_EQ(describe(replay(ones({7}))[0]), "float32[16, 3]");
  EXPECT_ERROR(replay(ones({10})), "n is 10 (n is size 0 of input \"x0\")");
  EXPECT_ERROR(replay(ones({1})), "the graph requires n*n >= 4");
}

TEST_F(Sizes, ThoseOfShapeRulesGetNodesWhenUsed) {
  const auto function = [](TensorList x) {
    const Tensor pooled = max_pool2d(x[0], {3}, {2});
    return view(pooled, {pooled.sym_size(1) * pooled.sym_size(2)}) / pooled.sym_numel();
  };
  const auto replay = symbolic(function, counting({1, 7, 9}));
  expect_close(replay(counting({1, 12, 5})), function(counting({1, 12, 5})));
}

TEST_F(Sizes, SeededArithmeticReplaysAsItComputes) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const auto function = [seed](TensorList x) {
      std::mt19937 random(seed);
      std::vector<SymInt> sizes{x[0].sym_size(0), x[0].sym_size(1), 3};
      std::vector<Tensor> outputs;
      for (int i = 0; i < 6; ++i) {
        const auto op = static_cast<SymOp>(random() % 7);
        const SymInt a = sizes[random() % sizes.size()];
        const bool divides = op == SymOp::kFloorDiv || op == SymOp::kMod;
        sizes.push_back(SymInt::apply(op, a, sizes[random() % (divides ? 3 : sizes.size())]));
        if (random() % 2 == 0) outputs.push_back(ones({}, kInt64) * sizes.back());
      }
      return outputs;
    };
    SCOPED_TRACE(seed);
    expect_close(symbolic(function, ones({4, 7}))(ones({9, 2})), function(ones({9, 2})));
  }
}

TEST_F(Sizes, GuardsAreCheckedBeforeAnyNodeRuns) {
  const auto replay =
      symbolic([](TensorList x) { return add_(x[0], 1) * x[1]; }, {ones({2}), ones({2})});
  const Tensor x = zeros({3});
  EXPECT_ERROR(replay({x, ones({4})}),
               "(s0 is size 0 of input \"x0\", s1 is size 0 of input \"x1\")");
  EXPECT_ERROR(replay({x, ones({3, 1})}),
               "\"x1\" is float32[3, 1], and the graph takes float32[s1]");
  EXPECT_THAT(elements(x), ElementsAre(0, 0, 0));
}

TEST_F(Sizes, APlainSizeIsFixedByAGuard) {
  const auto replay = symbolic([](TensorList x) { return ones({x[0].size(0)}); }, ones({2, 3}));
  EXPECT_EQ(replay(ones({2, 5}))[0].numel(), 2);
  EXPECT_ERROR(replay(ones({3, 3})), "requires s0 == 2, but s0 is 3");
}

TEST_F(Sizes, NamedDimensionsShareASymbolAndOthersAreFixed) {
  const auto function = [](TensorList x) { return x[0] + x[1]; };
  const TraceOptions options{.kind = kSymbolic, .names = {"a", "b"}, .dims = {{"n"}, {"n", {}}}};
  const ir::Interpreter replay(trace(function, {ones({2, 3}), ones({2, 3})}, options));
  EXPECT_EQ(describe(replay({ones({5, 3}), ones({5, 3})})[0]), "float32[5, 3]");
  EXPECT_ERROR(
      replay({ones({5, 3}), ones({4, 3})}),
      "size 0 of input \"b\" is 4, and must be n, which is 5 (n is size 0 of input \"a\")");
  EXPECT_ERROR(replay({ones({5, 4}), ones({5, 4})}), "the graph takes float32[n, 3]");
  EXPECT_ERROR(trace(function, {ones({2, 3}), ones({1, 3})}, options), "named n are 2 and 1");
  EXPECT_ERROR(trace(function, {ones({2}), ones({2})}, options), "input 1 has 1 dimensions");
  EXPECT_ERROR(trace(function, {ones({2}), ones({2})}, {.dims = {{"n"}}}),
               "set the kind to kSymbolic");
}

TEST_F(Sizes, LayoutGuardsHoldOnlyWhereAWriteCouldTell) {
  const auto reads = [](TensorList x) { return reshape(t(x[0]), {-1}) + 1; };
  expect_close(symbolic(reads, counting({2, 3}))(counting({1, 3})), reads(counting({1, 3})));
  // With one row, `contiguous` makes no copy, and the write reaches the input.
  const auto writes =
      symbolic([](TensorList x) { return add_(contiguous(t(x[0])), 1); }, counting({2, 3}));
  EXPECT_THAT(elements(writes(counting({2, 2}))[0]), ElementsAre(1, 3, 2, 4));
  EXPECT_ERROR(writes(counting({1, 3})), "the graph requires");
}

TEST_F(Sizes, AWriteToWhatIsContiguousOnlyInTheExampleIsGuarded) {
  const auto function = [](TensorList x) {
    const Tensor base = t(x[0]) * 1;
    add_(contiguous(base), 1);
    return base;
  };
  for (const auto& table : {DecompositionTable(), DecompositionTable::from_schemas({"*"})}) {
    const TraceOptions options{.kind = TraceKind::kSymbolic, .decompositions = table};
    for (const int64_t rows : {1, 2}) {
      const ir::Interpreter replay(trace(function, ones({rows, 3}), options));
      EXPECT_EQ(elements(replay(ones({rows, 4}))[0]), elements(function(ones({rows, 4}))));
      EXPECT_ERROR(replay(ones({3 - rows, 3})), "the graph requires");
    }
  }
}

TEST_F(Sizes, AWriteThroughAViewReachesAnInputWithOtherStrides) {
  const auto replay =
      symbolic([](TensorList x) { return add_(select(x[0], 1, 1), 10); }, ones({2, 2}));
  const Tensor x = t(counting({2, 3}));
  EXPECT_THAT(elements(replay(x)[0]), ElementsAre(13, 14, 15));
  EXPECT_THAT(elements(x), ElementsAre(0, 13, 1, 14, 2, 15));
}

TEST_F(Sizes, AReplayOnSymbolicFakesPassesItsGuardsOn) {
  const auto function = [](TensorList x) {
    return x[0].sym_size(0) < 8 ? ones({x[0].sym_size(0) * 2}) : x[0];
  };
  const auto replay = symbolic(function, ones({3}));
  const auto env = ShapeEnv::make();
  EXPECT_EQ(describe(replay(FakeConverter(env)(ones({5})))[0]), "float32[2*s0]");
  ASSERT_EQ(env->guards().size(), 1);
  EXPECT_EQ(describe(env->guards()[0]), "s0 <= 7");
}

TEST_F(Sizes, ASizeModeInsideSeesTheArithmeticFirst) {
  struct Doubling : SizeMode {
    SymInt handle(SymOp op, SymInt a, SymInt b) override { return SymInt::apply(op, a, b) * 2; }
  };
  const auto function = [](TensorList x) {
    Doubling doubling;
    const SymInt size = [&] {
      const UseSizeMode use(doubling);
      return x[0].sym_size(0) + 1;
    }();
    return ones({size});
  };
  const auto replay = symbolic(function, ones({3}));
  EXPECT_THAT(calls(replay.graph()), ElementsAre("sym_size.int", "add", "mul", "ones"));
  EXPECT_EQ(replay(ones({5}))[0].numel(), 12);
}

TEST_F(Sizes, ABranchOnContiguityIsGuarded) {
  const auto replay = symbolic(
      [](TensorList x) { return t(x[0]).is_contiguous() ? x[0] + 1 : x[0] - 1; }, ones({2, 3}));
  EXPECT_THAT(elements(replay(ones({2, 2}))[0]), testing::Each(0));
  EXPECT_ERROR(replay(ones({1, 3})), "the graph requires");
}

TEST_F(Sizes, AnExampleWithGapsServesWiderInputs) {
  const auto replay =
      symbolic([](TensorList x) { return as_strided(x[0], {x[0].sym_size(1)}, {1}); },
               slice(counting({2, 3}), 1, 0, 2));
  EXPECT_THAT(elements(replay(counting({2, 4}))[0]), ElementsAre(0, 1, 2, 3));
}

}  // namespace
}  // namespace opdock::test
