#include <opdock/ir/graph.hpp>

#include <support/tensors.hpp>

#include <future>
#include <limits>

#include "fixtures.hpp"

namespace opdock::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kBackends[] = {
    "reference",
#ifdef WITH_ONEDNN
    "onednn",
#endif
};

void expect_pytorch_outputs(const Model& model, const std::string& name) {
  const NamedTensors expected = read_safetensors(fixture(name + ".out.safetensors"));
  const NamedTensors outputs = model.run_named(read_safetensors(fixture(name + ".in.safetensors")));
  ASSERT_EQ(outputs.size(), expected.size());
  for (const auto& [key, tensor] : expected) {
    EXPECT_EQ(compare(outputs.at(key), tensor).difference, "") << key;
  }
}

std::vector<std::string> names(std::span<const Port> ports) {
  std::vector<std::string> result;
  for (const Port& port : ports) result.push_back(port.name);
  return result;
}

Tensor weight(const Model& model, std::string_view name) {
  return std::ranges::find(model.graph().values(), name, &ir::ValueInfo::name)->held.tensor();
}

class Recorded : public testing::TestWithParam<std::tuple<std::string, const char*>> {};

TEST_P(Recorded, MatchesPyTorchWithNoFallback) {
  const auto& [name, backend] = GetParam();
  const UseBackends use(Config{.backends = {{backend}}, .fallback = FallbackPolicy::kError});
  for (const char* ending : {".pt2", "_core.pt2"}) {
    SCOPED_TRACE(ending);
    const Model model = Model::load(fixture(name + ending));
    EXPECT_FALSE(model.has_state());
    // Neither other inputs nor what a backend caches may leave a trace in a later run.
    model.run(random_inputs(model));
    expect_pytorch_outputs(model, name);
    std::vector<std::future<void>> threads(3);
    for (std::future<void>& thread : threads) {
      thread = std::async(std::launch::async, [&, &router = Router::current()] {
        const UseBackends same(router);
        expect_pytorch_outputs(model, name);
      });
    }
    for (std::future<void>& thread : threads) thread.get();
  }
}

INSTANTIATE_TEST_SUITE_P(Models, Recorded,
                         testing::Combine(testing::Values("resnet18", "mobilenet_v3", "bert",
                                                          "weights", "literals", "modes"),
                                          testing::ValuesIn(kBackends)),
                         [](const auto& test) {
                           return std::get<0>(test.param) + "_" + std::get<1>(test.param);
                         });

class Models : public testing::Test {
 protected:
  Model load(const Entries& entries, const ZipOptions& options = {}, const char* program = "") {
    return Model::load(folder_.write(std::to_string(++files_), zipped(entries, options)), program);
  }

  const UseBackends reference_{backends("reference")};
  const Tensor x_ = tensor<float>({1, 2, 3});

 private:
  ScratchFolder folder_;
  int files_ = 0;
};

TEST_F(Models, LoadFromAnyZip) {
  const Entries entries = entries_of("weights.pt2");
  for (const ZipOptions& options : {ZipOptions{.root = "v1.2 \xC3\xA9t\xC3\xA9/"},
                                    {.root = ""},
                                    {.root = "outer/inner/", .deflated = true},
                                    {.zip64 = true}}) {
    expect_pytorch_outputs(load(entries, options), "weights");
  }
}

TEST_F(Models, ChooseAmongSeveralPrograms) {
  Entries entries = entries_of("pair.pt2");
  entries["models/other.json"] = entries_of("flatten.pt2").at(kProgram);
  entries["data/weights/other_weights_config.json"] = entries.at(kWeightTable);
  EXPECT_THAT(names(load(entries, {}, "other").outputs()), ElementsAre("output"));
  EXPECT_THAT(names(load(entries, {}, "model").outputs()), ElementsAre("low", "high"));
  EXPECT_ERROR(load(entries), "several programs: model, other");
  EXPECT_ERROR(load(entries, {}, "othre"), "did you mean \"other\"?");
}

TEST_F(Models, MapAndFreezeWeightsWhichOutliveThem) {
  Tensor head;
  std::vector<double> before;
  {
    const Model model = Model::load(fixture("weights.pt2"));
    head = weight(model, "head.weight");
    before = elements(head);
    EXPECT_TRUE(head.is_constant());
    EXPECT_TRUE(head.shares_storage(weight(model, "embed.weight")));
    EXPECT_THAT(listed(weight(model, "expanded").strides()), ElementsAre(0, 1));
  }
  EXPECT_THAT(read_file("/proc/self/maps"), HasSubstr("/weights.pt2"));
  EXPECT_EQ(elements(head), before);
  head = Tensor();
  EXPECT_THAT(read_file("/proc/self/maps"), testing::Not(HasSubstr("/weights.pt2")));
}

TEST_F(Models, ReturnInputsDuplicatesAndNumbers) {
  const Model model = Model::load(fixture("signature.pt2"));
  EXPECT_THAT(names(model.inputs()), ElementsAre("x", "parts_a_0"));
  EXPECT_THAT(names(model.outputs()),
              ElementsAre("output_0", "output_1", "output_2", "output_3", "output_5",
                          "output_6.inner.0", "output_6.inner.1"));
  const std::vector<Tensor> outputs = model.run({x_, ones({3})});
  EXPECT_THAT(elements(outputs[0]), ElementsAre(3, 5, 7));
  EXPECT_TRUE(outputs[1].is_same(x_));
  EXPECT_TRUE(outputs[2].is_same(outputs[0]));
  EXPECT_EQ(outputs[3].item().to_int(), 3);
  EXPECT_EQ(outputs[4].item().to_double(), 0.5);
  EXPECT_THAT(elements(outputs[6]), ElementsAre(5, 7, 9));
}

TEST_F(Models, AcceptAFixedInputOnlyWithItsValue) {
  const Model model = Model::load(fixture("signature.pt2"));
  NamedTensors inputs = {{"x", x_}, {"parts_a_0", x_}, {"scale", tensor<int64_t>({2})}};
  EXPECT_THAT(elements(model.run_named(inputs).at("output_0")), ElementsAre(3, 6, 9));
  inputs["scale"] = tensor<int64_t>({3});
  EXPECT_ERROR(model.run_named(inputs), "the export fixed input \"scale\" at 2");
}

TEST_F(Models, CheckAndRestrideInputs) {
  const Model model = Model::load(fixture("flatten.pt2"));
  EXPECT_THAT(elements(model.run(t(counting({3, 2})))[0]), ElementsAre(0, 4, 8, 2, 6, 10));
  EXPECT_ERROR(model.run(ones({3, 2})),
               "\"x\" is float32[3, 2], and the model takes float32[2, 3]");
  EXPECT_ERROR(model.run(ones({2, 3}, kFloat64)), "convert it");
  EXPECT_ERROR(model.run(Tensor()), "input \"x\" is None");
  EXPECT_ERROR(model.run({}), "takes 1 inputs, and 0 were given");
  EXPECT_ERROR(
      model.run_named({{"y", x_}}),
      "unknown input \"y\", input \"x\" is missing; give the model \"x\" as float32[2, 3]");
}

TEST_F(Models, WarnOfAnInputThatIsNeverRead) {
  const Warnings warnings;
  Model::load(fixture("same_example.pt2"));
  EXPECT_THAT(warnings.all(), ElementsAre(HasSubstr("never reads its input \"first\"")));
}

TEST_F(Models, KeepTheirStateToThemselves) {
  for (const std::string& file : {fixture("state.pt2"), fixture("state_core.pt2")}) {
    SCOPED_TRACE(file);
    const std::string bytes = read_file(file);
    const Model model = Model::load(file);
    EXPECT_TRUE(model.has_state());
    EXPECT_TRUE(model.inputs()[0].written);
    EXPECT_TRUE(weight(model, "rate").is_constant());
    EXPECT_THAT(names(model.outputs()), ElementsAre("sum", "calls"));

    const Tensor base = counting({6});
    EXPECT_THAT(elements(model.run(slice(base, 0, 1, 6, 2))[0]), ElementsAre(12, 36, 60));
    EXPECT_THAT(elements(base), ElementsAre(0, 2, 2, 6, 4, 10));
    const std::vector<Tensor> second = model.run(ones({3}));
    EXPECT_THAT(elements(second[0]), ElementsAre(22, 42, 62));
    EXPECT_EQ(second[1].item().to_int(), 2);

    EXPECT_EQ(Model::load(file).run(ones({3}))[1].item().to_int(), 1);
    EXPECT_EQ(read_file(file), bytes);
    base.freeze();
    EXPECT_ERROR(model.run(slice(base, 0, 3)), "writes to input \"x\", which is read-only");
  }
}

TEST_F(Models, WithStateRunInTurns) {
  const Model model = Model::load(fixture("state.pt2"));
  std::vector<std::future<void>> threads(4);
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      const UseBackends use(backends("reference"));
      for (int i = 0; i < 500; ++i) model.run(ones({3}));
    });
  }
  for (std::future<void>& thread : threads) thread.get();
  EXPECT_EQ(weight(model, "calls").item().to_int(), 2000);
}

TEST_F(Models, WriteToABufferThroughDropout) {
  const Model model = Model::load(fixture("dropout.pt2"));
  model.run(x_);
  EXPECT_THAT(elements(model.run(x_)[0]), ElementsAre(2, 4, 6));
}

TEST_F(Models, WriteAllMutationsBackAtOnce) {
  // With the second, the new value of b is the very buffer that is overwritten first.
  for (const Entries& entries :
       {entries_of("swap_core.pt2"),
        edited("swap_core.pt2", kProgram, R"({"name": "clone"}, "buffer_name")",
               R"({"name": "b_a"}, "buffer_name")")}) {
    const Model model = load(entries);
    EXPECT_THAT(elements(model.run(x_)[0]), ElementsAre(2, 3, 4));
    EXPECT_THAT(elements(model.run(x_)[0]), ElementsAre(3, 4, 5));
    EXPECT_THAT(elements(model.run(x_)[0]), ElementsAre(2, 3, 4));
  }
}

TEST_F(Models, GetRandomIntegersThatTheyAccept) {
  const Model model = Model::load(fixture("bert.pt2"));
  manual_seed(1);
  const std::vector<Tensor> inputs = random_inputs(model);
  const std::vector<double> ids = elements(inputs[0]);
  EXPECT_GE(std::ranges::min(ids), 0);
  EXPECT_THAT(std::ranges::max(ids), testing::AllOf(testing::Gt(25), testing::Lt(50)));
  for (const Tensor& flags : {inputs[1], inputs[2]}) {
    EXPECT_THAT(elements(flags), testing::Each(testing::AnyOf(0, 1)));
    EXPECT_THAT(elements(flags), testing::IsSupersetOf({0, 1}));
  }
}

TEST(Compare, ScalesByTheLargestFiniteMagnitude) {
  constexpr double kInf = std::numeric_limits<double>::infinity();
  constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
  const Tensor expected = tensor<double>({-100, 0, kInf, kNaN});
  EXPECT_TRUE(compare(tensor<double>({-100, 0.009, kInf, kNaN}), expected).agrees);
  EXPECT_EQ(compare(tensor<double>({-100, 0.011, kInf, kNaN}), expected).difference,
            "element [1] is 0.011, and 0 was expected");
  EXPECT_TRUE(compare(tensor<double>({-100, 0.011, kInf, kNaN}), expected, 1e-3).agrees);
  EXPECT_FALSE(compare(tensor<double>({-100, kNaN, kInf, kNaN}), expected, kInf).agrees);
  EXPECT_FALSE(compare(tensor<double>({-100, 0, -kInf, kNaN}), expected).agrees);
  EXPECT_FALSE(compare(tensor<double>({-100, 0, kInf, 0}), expected).agrees);
}

TEST(Compare, AllowsAHalfTypeFourStepsByDefault) {
  const UseBackends reference(backends("reference"));
  for (const auto& [dtype, step] : {std::pair{kBFloat16, 0x1p-7}, {kFloat16, 0x1p-10}}) {
    const auto past_one = [&](int steps) {
      return to(tensor<double>({1 + (steps * step)}), dtype);
    };
    EXPECT_TRUE(compare(past_one(4), past_one(0)).agrees);
    EXPECT_FALSE(compare(past_one(5), past_one(0)).agrees);
    EXPECT_FALSE(compare(past_one(1), past_one(0), 1e-4).agrees);
  }
  EXPECT_EQ(compare(tensor<float>({1}), tensor<float>({1})).allowed, 1e-4);
}

TEST(Compare, HoldsIntegersShapesAndDTypesExactly) {
  const Tensor big = tensor<int64_t>({int64_t{1} << 60});
  EXPECT_TRUE(compare(big, big).agrees);
  EXPECT_FALSE(compare(tensor<int64_t>({(int64_t{1} << 60) + 1}), big, 1).agrees);
  EXPECT_EQ(compare(counting({1, 2}), counting({2})).difference,
            "it is float32[1, 2], and float32[2] was expected");
  EXPECT_FALSE(compare(tensor<int32_t>({1}), tensor<int64_t>({1})).agrees);
}

}  // namespace
}  // namespace opdock::test
