// A plugin's operators under autograd, fakes and traces, and in an exported model.
#include "fixture.hpp"

namespace opdock::test {
namespace {

TEST_F(Custom, FormulasGiveTheGradients) {
  const Tensor input = set_requires_grad(counting({2, 2}));
  const Tensor weight = set_requires_grad(tensor<float>({2, 3}));
  const Tensor bias = set_requires_grad(zeros({2}));
  const Tensor loss = sum(fused::scale_shift(input, weight, bias));
  {
    // The formula reads only its size, so it was not saved.
    const NoGrad no_grad;
    fill_(bias, 1);
  }
  const std::vector<Tensor> gradients = grad(loss, {input, weight, bias});
  EXPECT_THAT(elements(gradients[0]), ElementsAre(2, 3, 2, 3));
  EXPECT_THAT(elements(gradients[1]), ElementsAre(2, 4));
  EXPECT_THAT(elements(gradients[2]), ElementsAre(2, 2));
}

TEST_F(Custom, WithNoFormulaTheGradientIsTheDecompositions) {
  const Tensor x = set_requires_grad(tensor<float>({-4, 2}));
  EXPECT_THAT(elements(grad(fused::row_squares(x), x)[0]), ElementsAre(-8, 4));
  EXPECT_THAT(elements(grad(sum(fused::leaky(x)), x)[0]), ElementsAre(0.25, 1));
  EXPECT_THAT(elements(grad(sum(fused::leaky_(clone(x))), x)[0]), ElementsAre(0.25, 1));
  EXPECT_THAT(elements(grad(sum(fused::block(x, full({2}, 2.0))), x)[0]), ElementsAre(1, 2));
  EXPECT_THAT(elements(grad(sum(std::get<1>(fused::halves(x))), x)[0]), ElementsAre(0, 1));
}

TEST_F(Custom, FakesGetTheShapesAndTheChecks) {
  const FakeMode fake;
  const Tensor x = ones({4, 5});
  EXPECT_TRUE(fused::secret(x, 3).is_fake());
  EXPECT_EQ(describe(fused::secret(x, 3)), "int32[3, 2]");
  EXPECT_EQ(describe(fused::row_squares(x)), "float32[4]");
  EXPECT_TRUE(fused::leaky_(x).is_same(x));
  EXPECT_ERROR(fused::scale_shift(x, x), "weight has the sizes [4, 5]");
}

TEST_F(Custom, ATraceHoldsKernelOpsWholeWithSymbolicSizes) {
  const auto function = [](TensorList x) {
    return std::get<1>(fused::halves(fused::row_squares(fused::block(x[0], x[1]))));
  };
  const ir::Graph graph = trace(function, {ones({4, 3}), ones({3})},
                                {.kind = TraceKind::kSymbolic, .dims = {{{"n"}, {"k"}}, {{"k"}}}});
  std::vector<std::string_view> calls;
  for (const ir::Node& node : graph.nodes()) calls.push_back(node.op->name());
  EXPECT_THAT(calls, ElementsAre("fused::scale_shift", "fused::leaky", "fused::row_squares",
                                 "fused::halves"));
  const ir::Interpreter replay(graph);
  EXPECT_THAT(elements(replay({counting({2, 2}), ones({2})})[0]), ElementsAre(13));
  EXPECT_ERROR(replay({ones({3, 2}), ones({2})}), "the graph requires");
}

TEST_F(Custom, AnExportedModelCallsThem) {
  const std::filesystem::path folder = MODELS;
  const NamedTensors inputs = read_safetensors(folder / "custom.in.safetensors");
  const NamedTensors expected = read_safetensors(folder / "custom.out.safetensors");
  for (const char* file : {"custom.pt2", "custom_core.pt2"}) {
    const NamedTensors results = Model::load(folder / file).run_named(inputs);
    EXPECT_THAT(elements(results.at("output")),
                testing::Pointwise(testing::DoubleNear(1e-5), elements(expected.at("output"))));
  }
}

}  // namespace
}  // namespace opdock::test
