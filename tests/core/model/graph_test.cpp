#include <opdock/ir/aliases.hpp>
#include <opdock/ir/interpreter.hpp>
#include <opdock/ir/printer.hpp>

#include <support/tensors.hpp>

namespace opdock::test {
namespace {

using ir::Graph;
using ir::TensorMeta;
using ir::ValueId;
using testing::ElementsAre;

ValueId call(Graph& graph, const std::string& op, std::vector<std::optional<ir::Operand>> operands,
             std::optional<TensorMeta> meta = {}) {
  return graph.add_node(*find_operator("aten::" + op), std::move(operands), {{"", std::move(meta)}})
      .results[0];
}

Value ints(IntList items) { return Value(items); }

Tensor run(Graph graph, TensorList inputs) {
  return ir::Interpreter(std::move(graph)).run(inputs)[0].tensor();
}

class Ir : public testing::Test {
 protected:
  const UseBackends reference_{backends("reference")};
  const TensorMeta matrix_{kFloat32, {2, 3}, {3, 1}};
  /// An operator lays its result out like this, and not as `matrix_` says.
  const Tensor transposed_ = t(counting({3, 2}));
  Graph graph_;
};

TEST_F(Ir, PrintsOneLineForEachNode) {
  const ValueId x = graph_.add_input("x", matrix_);
  const ValueId rows = graph_.add_constant("rows", tensor<int64_t>({2, 0}));
  const ValueId sum = call(graph_, "add.Tensor", {x, Value(1.5), Value(2)}, matrix_);
  const ValueId picked = call(graph_, "index.Tensor", {sum, ir::ValueList{std::nullopt, rows}});
  graph_.add_output(call(graph_, "gelu", {picked, Value("tanh")}));
  graph_.add_output(call(graph_, "sum.dim_IntList", {x, Value(1), std::nullopt, Value(kFloat64)}));
  EXPECT_EQ(to_text(graph_),
            "graph(%x: float32[2, 3]):\n"
            "  %rows = constant int64[2]\n"
            "  %2: float32[2, 3] = aten::add.Tensor(%x, 1.5, alpha=2)\n"
            "  %3 = aten::index.Tensor(%2, [None, %rows])\n"
            "  %4 = aten::gelu(%3, approximate=\"tanh\")\n"
            "  %5 = aten::sum.dim_IntList(%x, [1], dtype=float64)\n"
            "  return %4, %5\n");
}

TEST_F(Ir, RefusesCallsThatDoNotFitTheSchema) {
  const ValueId x = graph_.add_input("x");
  EXPECT_ERROR(call(graph_, "mm", {x}), "aten::mm: mat2 is missing");
  EXPECT_ERROR(call(graph_, "relu", {x, x}), "do not fit aten::relu(Tensor self)");
  EXPECT_ERROR(call(graph_, "unsqueeze", {x, Value("one")}), "dim must be int, not str");
  EXPECT_ERROR(call(graph_, "relu", {ir::ValueList{x}}), "not a list of tensors");
  EXPECT_ERROR(call(graph_, "relu", {ValueId{7}}), "no value number 7");
  EXPECT_TRUE(graph_.nodes().empty());
}

TEST_F(Ir, FollowsWritesThroughViewsAndSharedStorage) {
  const Tensor tied = counting({4});
  const ValueId first = graph_.add_constant("first", tied);
  const ValueId second = graph_.add_constant("second", slice(tied, 0, 2));
  const ValueId cast = graph_.add_constant("cast", counting({4}));
  call(graph_, "relu_", {call(graph_, "unsqueeze", {second, Value(0)})});
  call(graph_, "relu_",
       {call(graph_, "to.dtype", {cast, Value(kFloat64)}, TensorMeta{kFloat64, {4}, {1}})});
  const ir::Aliases aliases(graph_);
  EXPECT_TRUE(aliases.is_written(first));
  EXPECT_FALSE(aliases.is_written(cast));
}

size_t most_in_use = 0;

TEST_F(Ir, FreesEachValueAfterItsLastUse) {
  constexpr int64_t kCount = 1 << 14;
  ValueId last = graph_.add_input("x");
  for (int i = 0; i < 20; ++i) {
    call(graph_, "relu", {last});  // never read
    last = call(graph_, "add.Tensor", {last, Value(1)});
  }
  graph_.add_output(last);
  const Tensor x = zeros({kCount});
  const size_t before = memory_stats().in_use;
  const Library watcher = Library("_").fallback(
      Key::kMode, [](const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
        redispatch(op, args, results);
        most_in_use = std::max(most_in_use, memory_stats().in_use);
      });
  const KeyScope watching(Key::kMode);
  EXPECT_EQ(run(graph_, x).at(0).to_int(), 20);
  EXPECT_GE(most_in_use, before + (2 * kCount * sizeof(float)));
  EXPECT_LT(most_in_use, before + (3 * kCount * sizeof(float)));
}

TEST_F(Ir, AViewCopiesWhereOtherStridesRuleItOut) {
  const ValueId y = call(graph_, "relu", {graph_.add_input("x")}, matrix_);
  graph_.add_output(call(graph_, "view", {y, ints({6})}));
  EXPECT_THAT(elements(run(graph_, transposed_)), ElementsAre(0, 2, 4, 1, 3, 5));
}

TEST_F(Ir, AWriteThroughAViewReachesItsBaseWhateverTheStrides) {
  const ValueId y = call(graph_, "relu", {graph_.add_input("x")}, matrix_);
  call(graph_, "add_.Tensor", {call(graph_, "view", {y, ints({6})}), Value(10)});
  graph_.add_output(y);
  EXPECT_THAT(elements(run(graph_, transposed_)), ElementsAre(10, 12, 14, 11, 13, 15));
}

TEST_F(Ir, AsStridedSeesTheRecordedStrides) {
  const ValueId y = call(graph_, "relu", {graph_.add_input("x")}, matrix_);
  graph_.add_output(call(graph_, "as_strided", {y, ints({3}), ints({1}), Value(1)}));
  EXPECT_THAT(elements(run(graph_, transposed_)), ElementsAre(2, 4, 1));
}

TEST_F(Ir, AsStridedSeesTheRecordedOffsetOfAnInput) {
  const ValueId x = graph_.add_input("x", TensorMeta{kFloat32, {4}, {1}, 3});
  graph_.add_output(call(graph_, "as_strided", {x, ints({2}), ints({2}), Value(4)}));
  EXPECT_THAT(elements(run(graph_, counting({4}))), ElementsAre(1, 3));
}

TEST_F(Ir, AnExpandedExampleDoesNotBindLaterInputs) {
  const ValueId x = graph_.add_input("x", TensorMeta{kFloat32, {2, 3}, {0, 1}});
  graph_.add_output(call(graph_, "relu", {x}));
  EXPECT_THAT(elements(run(graph_, counting({2, 3}))), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_F(Ir, RefusesAWrittenInputThatOverlapsAnother) {
  const ValueId x = graph_.add_input("x");
  graph_.add_output(call(graph_, "add_.Tensor", {x, graph_.add_input("y")}));
  const Tensor both = counting({4});
  EXPECT_ERROR(run(graph_, {both, both}), "input \"x\", which shares memory with \"y\"");
  EXPECT_THAT(elements(run(graph_, {slice(both, 0, 0, 2), slice(both, 0, 2)})), ElementsAre(2, 4));
}

}  // namespace
}  // namespace opdock::test
