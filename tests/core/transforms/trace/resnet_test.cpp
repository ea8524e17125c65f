// A narrow ResNet-18's training step, beside what PyTorch made of it in float64.
#include <support/resnet.hpp>

#include "fixture.hpp"

namespace opdock::test {
namespace {

class ResNetTraining : public testing::TestWithParam<const char*> {
 protected:
  static Config strict() {
    return {.backends = {{GetParam()}}, .fallback = FallbackPolicy::kError};
  }

  static NamedTensors before() {
    NamedTensors tensors = read_safetensors(FIXTURES "/resnet18_step.in.safetensors");
    tensors["images"] = to(tensors["images"], kFloat32) / 32;
    return tensors;
  }

  static void expect_pytorchs(const NamedTensors& outcome) {
    const NamedTensors wanted = read_safetensors(FIXTURES "/resnet18_step.out.safetensors");
    // The loss, 65 gradients, and 3 statistics for each of 21 norms.
    ASSERT_EQ(wanted.size(), 129);
    for (const auto& [name, tensor] : wanted) {
      const Agreement agreement = compare(outcome.at(name), tensor);
      EXPECT_TRUE(agreement.agrees) << name << ": " << agreement.difference;
    }
    for (const auto& [name, old] : before()) {
      if (!wanted.contains("grad." + name)) continue;
      const Tensor moved = sub(old, wanted.at("grad." + name), ResNetStep::kLearningRate);
      EXPECT_TRUE(compare(outcome.at(name), moved).agrees) << name;
    }
  }

  ir::Graph traced(TraceKind kind) const {
    return trace(step_, step_.inputs(), {.kind = kind, .isolated = true, .names = step_.names()});
  }

  const UseBackends use_{strict()};
  const ResNetStep step_{before()};
};

INSTANTIATE_TEST_SUITE_P(Backends, ResNetTraining, testing::Values(BUILT_IN_BACKENDS),
                         [](const auto& backend) { return std::string(backend.param); });

TEST_P(ResNetTraining, Eager) { expect_pytorchs(step_.outcome(step_(step_.inputs()))); }

TEST_P(ResNetTraining, TracedOnRealTensors) {
  expect_pytorchs(step_.outcome(ir::Interpreter(traced(TraceKind::kReal))(step_.inputs())));
}

TEST_P(ResNetTraining, TracedOnFakes) {
  const ir::Interpreter replay(traced(TraceKind::kFake));
  EXPECT_THAT(calls(replay.graph()), testing::Contains("convolution_backward").Times(21));
  EXPECT_THAT(replay.graph().constants(), IsEmpty());
  expect_pytorchs(step_.outcome(replay(step_.inputs())));
}

TEST_P(ResNetTraining, TracedSymbolicallyAtAnotherBatchSize) {
  NamedTensors other = before();
  other["images"] = randn({3, 3, 64, 64});
  other["labels"] = zeros({3}, kInt64);
  const ResNetStep example(other);
  TraceOptions options{.kind = TraceKind::kSymbolic, .names = example.names()};
  for (const std::string& name : example.names()) {
    options.dims.emplace_back(name == "images" || name == "labels" ? 1 : 0, "batch");
  }
  const ir::Interpreter replay(trace(example, example.inputs(), options));
  expect_pytorchs(step_.outcome(replay(step_.inputs())));
}

TEST_P(ResNetTraining, Functionalized) {
  const Functionalized pure(traced(TraceKind::kFake));
  expect_pytorchs(step_.outcome(pure(step_.inputs())));
  EXPECT_EQ(pure.check(step_.inputs()).size(), 66);
}

}  // namespace
}  // namespace opdock::test
