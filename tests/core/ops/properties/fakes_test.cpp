// Fake and symbolic tensors must predict every real call, and its backward.
#include <opdock/opdock.hpp>

#include "samples.hpp"

namespace opdock::test {
namespace {

Call on_fakes(const Call& call, FakeConverter& convert) {
  return call.with_tensors(
      [&](const Tensor& tensor) { return tensor.is_wrapped_number() ? tensor : convert(tensor); });
}

std::string predicted(const Call& call, std::shared_ptr<ShapeEnv> env) {
  FakeConverter convert(std::move(env));
  const Call fake = on_fakes(call, convert);
  const FakeMode factories;
  return describe_outcome(fake, &Call::run);
}

void expect_predicted(const Call& call) {
  const std::string fake = predicted(call, nullptr);
  EXPECT_EQ(predicted(call, ShapeEnv::make()), fake);
  const std::string real = describe_outcome(call, &Call::run);
  // Only a kernel can see that an index is out of range.
  const bool reads_indices = call.op->schema().origin.starts_with("schemas/indexing");
  if (!reads_indices || real != describe_refusal(ErrorCode::kOutOfRange)) {
    EXPECT_EQ(fake, real);
  }
}

/// The guards that are more than layout-only, one to a line.
std::string strict_guards(const ShapeEnv& env) {
  std::string text;
  for (const Guard& guard : env.guards()) text += guard.layout_only ? "" : describe(guard) + "\n";
  return text;
}

void expect_backward_without_guards(const Call& call) {
  const std::shared_ptr<ShapeEnv> env = ShapeEnv::make();
  FakeConverter convert(env);
  const Call fake = on_fakes(call, convert);
  std::vector<Tensor> inputs;
  for (const size_t position : differentiable_positions(fake)) {
    if (call.op->schema().arguments[position].alias == Alias::kWritten) return;
    inputs.push_back(set_requires_grad(fake.args[position].tensor()));
  }
  const FakeMode factories;
  std::vector<Tensor> results;
  describe_outcome(fake, [&](const Call& own) { return results = own.run(); });
  if (results.empty() || !requires_grad(results[0]) || required_order(*call.op) == 0) return;

  const Tensor seed = ones(results[0].sym_sizes(), results[0].dtype());
  const std::string before = strict_guards(*env);
  const std::vector<Tensor> gradients =
      grad(results[0], inputs, {.grad_outputs = {seed}, .allow_unused = true});
  // For grouped heads the prover misses that `a % b == 0` gives `a == b * (a / b)`.
  const bool grouped = matches(*call.op, ".*attention") && call.args.back().ref().flag();
  // This one goes backward through its decomposition, whose views need guards of their own.
  if (!grouped && call.op != &ops::aten::convolution_backward) {
    EXPECT_EQ(strict_guards(*env), before);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!gradients[i].defined()) continue;
    EXPECT_TRUE(gradients[i].is_fake());
    EXPECT_EQ(gradients[i].dtype(), inputs[i].dtype());
    ASSERT_EQ(gradients[i].dim(), inputs[i].dim());
    for (int64_t d = 0; d < inputs[i].dim(); ++d) {
      EXPECT_TRUE(SymInt::always(SymOp::kEq, gradients[i].sym_size(d), inputs[i].sym_size(d)));
    }
  }
}

using Fakes = EachFamily;

TEST_P(Fakes, PredictTheSchemasCases) {
  for_each_drawn([](const Case& of) { return of.dtype == kFloat32 || of.probe.name == "small"; },
                 [](const Case& /*of*/, const Call& call) { expect_predicted(call); });
}

TEST_P(Fakes, PredictTheRecordedCallsAndRefusals) { for_each_recorded(expect_predicted); }

TEST_P(Fakes, GoBackwardWithNoNewGuard) {
  for_each_drawn(
      [](const Case& of) { return of.dtype == kFloat32 && of.probe.gradient; },
      [](const Case& /*of*/, const Call& call) { expect_backward_without_guards(call); });
  for_each_recorded(expect_backward_without_guards);
}

INSTANTIATE_FOR_EACH_FAMILY(Fakes);

}  // namespace
}  // namespace opdock::test
