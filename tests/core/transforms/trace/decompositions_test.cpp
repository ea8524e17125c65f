#include "fixture.hpp"

namespace opdock::test {
namespace {

using Decomposing = EachKind;
INSTANTIATE_TEST_SUITE_P(Trace, Decomposing, testing::ValuesIn(kKinds), kind_name);

Tensor sigmoid_by_exp(ListRef<ValueRef> args) {
  return div(wrap(1), exp(neg(args[0].tensor())) + 1);
}

TEST_P(Decomposing, AppliesRecursivelyAndToVariants) {
  DecompositionTable table = DecompositionTable::from_schemas({"silu"});
  table.add(ops::aten::sigmoid, sigmoid_by_exp);
  const auto function = [](TensorList x) { return std::vector{silu(x[0]), sigmoid_(x[0]), x[0]}; };
  const ir::Graph graph = trace(function, ones({3}), {.kind = GetParam(), .decompositions = table});
  EXPECT_THAT(calls(graph), ElementsAre("neg", "exp", "add.Tensor", "div.Tensor", "mul.Tensor",
                                        "neg", "exp", "add.Tensor", "div.Tensor", "copy_"));
  expect_close(ir::Interpreter(graph)(counting({3})), function(counting({3})));
}

TEST_P(Decomposing, EveryDecompositionLeavesRandomOperatorsWhole) {
  const auto function = [](TensorList x) {
    return std::vector{rand({2}), clone(linear(x[0], x[0])) + tensor<float>({1, 2})};
  };
  const TraceOptions options{.kind = GetParam(),
                             .decompositions = DecompositionTable::from_schemas({"*"})};
  const ir::Interpreter replay(trace(function, ones({2, 2}), options));
  EXPECT_THAT(calls(replay.graph()), testing::IsSupersetOf({"rand", "bmm"}));
  EXPECT_THAT(elements(replay(counting({2, 2}))[1]), ElementsAre(2, 5, 4, 15));
}

TEST_P(Decomposing, ResultsKeepTheOperatorsPromises) {
  const auto traced_with = [](const std::function<Tensor(ListRef<ValueRef>)>& relu_by) {
    const auto function = [](TensorList x) { return add_(view(relu(x[0]), {-1}), 1); };
    return ir::Interpreter(
        trace(function, ones({2, 2}),
              {.kind = GetParam(),
               .decompositions = DecompositionTable().add(ops::aten::relu, relu_by)}));
  };
  const Tensor x = counting({2, 2});
  const auto same = [](ListRef<ValueRef> args) { return args[0].tensor(); };
  const auto by_columns = [](ListRef<ValueRef> args) { return t(contiguous(t(args[0].tensor()))); };
  EXPECT_THAT(elements(traced_with(same)(x)[0]), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(elements(traced_with(by_columns)(x)[0]), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(elements(x), ElementsAre(0, 1, 2, 3));
  EXPECT_ERROR(traced_with([](ListRef<ValueRef> args) { return to(args[0].tensor(), kFloat64); }),
               "aten::relu: its decomposition gives float64");
}

TEST_F(Trace, AnEntryMayKeepTheOriginal) {
  DecompositionTable table;
  table.add(ops::aten::sigmoid, [](ListRef<ValueRef> args) {
    return args[0].tensor().dim() == 0 ? sigmoid_by_exp(args) : Tensor();
  });
  const auto function = [](TensorList x) { return sigmoid(sum(sigmoid(x[0]))); };
  EXPECT_THAT(calls(trace(function, ones({2}), {.decompositions = table})),
              ElementsAre("sigmoid", "sum.dim_IntList", "neg", "exp", "add.Tensor", "div.Tensor"));
}

TEST_F(Trace, ACycleOfDecompositionsIsAnError) {
  DecompositionTable table;
  table.add(ops::aten::sin, [](ListRef<ValueRef> args) { return cos(args[0].tensor() - 1.57); })
      .add(ops::aten::cos, [](ListRef<ValueRef> args) { return sin(args[0].tensor() + 1.57); });
  const auto function = [](TensorList x) { return sin(x[0]); };
  EXPECT_ERROR(trace(function, ones({1}), {.decompositions = table}),
               "never end: aten::sin -> aten::cos -> aten::sin");
  EXPECT_THAT(calls(trace(function, ones({1}), {.decompositions = table.remove("cos")})),
              ElementsAre("sub.Tensor", "cos"));
}

TEST_F(Trace, APatternMustMatchADecomposition) {
  EXPECT_ERROR(DecompositionTable::from_schemas({"exp"}), "no operator that \"exp\" matches has a");
  EXPECT_ERROR(DecompositionTable::from_schemas({"randn"}), "that a trace can hold");
  EXPECT_ERROR(DecompositionTable::from_schemas({"silv"}), "did you mean");
}

TEST_F(Trace, RetracingKeepsSymbolsGuardsStateAndGradientSettings) {
  const Tensor runs = zeros({1});
  const auto function = [&](TensorList x) {
    const SymInt n = x[0].sym_size(0);
    Tensor y = n % 2 == 0 ? view(silu(x[0]), {n / 2, 2}) : x[0];
    const NoGrad off;
    add_(runs, 1);
    return y;
  };
  const ir::Graph graph =
      trace(function, ones({4}),
            {.kind = TraceKind::kSymbolic, .names = {"x"}, .dims = {{{"n", {2, 16}}}}});
  EXPECT_EQ(to_text(retrace(graph, {})), to_text(graph));

  const ir::Interpreter replay(retrace(graph, DecompositionTable::from_schemas({"silu"})));
  EXPECT_THAT(calls(replay.graph()), testing::Contains("sigmoid"));
  expect_close(replay(counting({6})), view(silu(counting({6})), {3, 2}));
  EXPECT_THAT(elements(runs), ElementsAre(1));
  EXPECT_ERROR(replay(ones({5})), "but n is 5");
  EXPECT_ERROR(replay(ones({18})), "but n is 18");
}

}  // namespace
}  // namespace opdock::test
