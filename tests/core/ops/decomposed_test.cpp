// What the properties of decompositions leave out: sizes that are symbols, and bad indices.
#include <opdock/opdock.hpp>
#include <support/error_of.hpp>
#include <support/tensors.hpp>

#include <functional>

namespace opdock::test {
namespace {

using Function = std::function<Tensor(TensorList)>;

/// The function in primitives, for any first size of its first input.
ir::Graph in_primitives(const Function& function, TensorList inputs) {
  const TraceOptions options{.kind = TraceKind::kSymbolic,
                             .decompositions = DecompositionTable::from_schemas({"*"}),
                             .dims = {{{"n", {2, 99}}}}};
  ir::Graph graph = trace(function, inputs, options);
  for (const ir::Node& node : graph.nodes()) {
    if (!node.op->is_generated()) continue;  // arithmetic on sizes
    EXPECT_NE(node.op->schema().kind, OpKind::kKernel) << node.op->name();
  }
  return graph;
}

TEST(Decomposed, HoldsForOtherSizes) {
  const Function functions[] = {
      [](TensorList x) { return arange(1, x[0].sym_size(0) * 2, 2, kFloat32); },
      [](TensorList x) { return clamp(x[0], 1, x[0].sym_size(0)); },
      [](TensorList x) { return clamp(to(x[0], kInt8), -x[0].sym_size(0), x[0].sym_size(0)); },
      [](TensorList x) { return gelu(tanh(t(x[0]))); },
      [](TensorList x) { return embedding(x[0], arange(x[0].sym_size(0) - 1, -1, -1)); },
      [](TensorList x) { return index(x[0], {neg(arange(x[0].sym_size(0))), arange(-1, 0, 1)}); }};
  for (const Function& function : functions) {
    const ir::Interpreter replay(in_primitives(function, ones({4, 3})));
    const Tensor x = counting({7, 3});
    EXPECT_THAT(elements(replay(x)[0]),
                testing::Pointwise(testing::DoubleNear(1e-6), elements(function(x))));
  }
}

// Each of these pairs would lead to an element of the flattened matrix.
TEST(Decomposed, ChecksEachIndexOnItsOwn) {
  const auto function = [](TensorList x) { return index(x[0], {x[1], x[2]}); };
  const Tensor matrix = counting({4, 3});
  const auto at = [](int64_t position) { return tensor<int64_t>({position}); };
  const ir::Interpreter replay(in_primitives(function, {matrix, at(0), at(0)}));
  EXPECT_THAT(elements(replay({matrix, at(-4), at(-1)})[0]), testing::ElementsAre(2));
  EXPECT_ERROR(replay({matrix, at(0), at(3)}), "index 3 is out of range for dimension 1");
  EXPECT_ERROR(replay({matrix, at(2), at(-4)}), "index -4 is out of range for dimension 1");
}

TEST(Decomposed, AWriteThroughABitcastHasAPureForm) {
  const auto function = [](TensorList x) {
    const Tensor y = clone(x[0]);
    bitwise_xor_(select(view(y, kInt32), 0, 1), wrap(INT32_MIN));
    bitwise_xor_(as_strided(view(y, kInt32), {1}, {1}, 2), wrap(INT32_MIN));
    return y;
  };
  const Functionalized pure(trace(function, ones({3})));
  EXPECT_THAT(elements(pure(tensor<float>({1, 2, 3}))[0]), testing::ElementsAre(1, -2, -3));
}

}  // namespace
}  // namespace opdock::test
