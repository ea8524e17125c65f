// Whole models on the primitives alone, beside what PyTorch made of them.
#include <support/resnet.hpp>

#include "fixture.hpp"

namespace opdock::test {
namespace {

const std::map<std::string, SimOptions> kDevices = {
    {"plain", {}},
    {"narrow", {{"narrow", "true"}}},
    {"lazy", {{"lazy", "true"}, {"device", "1"}}},
    {"bare", {{"streams", "false"}, {"host_numbers", "false"}, {"peer_copies", "false"}}},
    {"small", {{"narrow", "true"}, {"memory", "2000000"}, {"max_buffer", "262144"}}},
    {"limited",
     {{"narrow", "true"},
      {"max_rank", "4"},
      {"alignment", "16"},
      {"events", "false"},
      {"host_numbers", "false"},
      {"flush_to_zero", "true"},
      {"relaxed_division", "true"}}},
};

class ModelOnSim : public testing::TestWithParam<std::tuple<std::string, std::string>> {};

TEST_P(ModelOnSim, MatchesPyTorchWithNoFallback) {
  const auto& [name, device] = GetParam();
  const UseBackends use(on_sim(kDevices.at(device)));
  for (const char* ending : {".pt2", "_core.pt2"}) {
    SCOPED_TRACE(ending);
    const Model model = Model::load(FIXTURES "/" + name + ending);
    // The second run gets cached buffers, which hold what the first left.
    model.run(random_inputs(model));
    for (const auto& [key, output] : expect_pytorch_outputs(model, name)) {
      EXPECT_EQ(backend_of(output.device()), Router::current().backends()[0]) << key;
    }
  }
  EXPECT_THAT(Router::current().fallbacks(), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(
    Sim, ModelOnSim,
    testing::Combine(testing::Values("resnet18", "mobilenet_v3", "bert"),
                     testing::Values("plain", "narrow", "lazy", "bare", "small", "limited")),
    [](const auto& test) { return std::get<0>(test.param) + "_" + std::get<1>(test.param); });

class TrainingOnSim : public testing::TestWithParam<std::string> {};

TEST_P(TrainingOnSim, AResNetStepMatchesPyTorchWithNoFallback) {
  const UseBackends use(on_sim(kDevices.at(GetParam())));
  NamedTensors before = read_safetensors(FIXTURES "/resnet18_step.in.safetensors");
  for (auto& [name, tensor] : before) tensor = transfer(tensor, default_device());
  before["images"] = to(before["images"], kFloat32) / 32;
  const Tensor old_weight = clone(before.at("conv1.weight"));

  const ResNetStep step(before);
  const NamedTensors outcome = step.outcome(step(step.inputs()));

  const NamedTensors wanted = read_safetensors(FIXTURES "/resnet18_step.out.safetensors");
  ASSERT_EQ(wanted.size(), 129);
  for (const auto& [name, tensor] : wanted) {
    EXPECT_EQ(outcome.at(name).device(), default_device()) << name;
    EXPECT_EQ(compare(outcome.at(name), tensor).difference, "") << name;
  }
  const Tensor moved = sub(old_weight, outcome.at("grad.conv1.weight"), ResNetStep::kLearningRate);
  EXPECT_EQ(compare(outcome.at("conv1.weight"), moved, 0).difference, "");
}

INSTANTIATE_TEST_SUITE_P(Sim, TrainingOnSim, testing::Values("plain", "narrow", "lazy", "limited"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace opdock::test
