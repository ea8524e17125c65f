// The analysis behind `opdock deps` must miss no call of a real run.
#include <opdock/dependencies.hpp>
#include <opdock/watcher.hpp>
#include <support/function_mode.hpp>
#include <support/tensors.hpp>

#include <set>

#include "fixtures.hpp"

namespace opdock::test {
namespace {

using testing::Contains;
using testing::IsSubsetOf;
using testing::IsSupersetOf;
using testing::Not;

std::set<std::string> reached(ListRef<const Operator*> roots, bool derivatives) {
  std::set<std::string> names;
  for (const Operator* op : reachable_operators(roots, derivatives)) names.emplace(op->name());
  return names;
}

/// The calls that a mode sees, and the launches that they lead to.
class Calls : Mode, Watcher {
 public:
  std::set<std::string> seen;

 private:
  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
    seen.emplace(plain_operator(op).name());
    op.call(args, results);
  }
  void watch(const Launch& launch) override {
    seen.emplace(launch.op.name());
    launch.run();
  }

  UseMode mode_{*this};
  UseWatcher watcher_{*this};
};

class Dependencies : public testing::TestWithParam<const char*> {
 protected:
  const ScratchFolder folder_;
  const UseBackends use_{Config::from_file(
      folder_.write("opdock.yaml", std::string("backends: [") + GetParam() + "]"))};
};

TEST_P(Dependencies, MissNoCallOfARun) {
  for (const std::string name :
       {"bert", "bert_core", "resnet18", "resnet18_core", "mobilenet_v3"}) {
    const Model model = Model::load(fixture(name + ".pt2"));
    const NamedTensors inputs =
        read_safetensors(fixture(name.substr(0, name.find("_core")) + ".in.safetensors"));
    Calls calls;
    model.run_named(inputs);
    EXPECT_GT(calls.seen.size(), 5) << name;
    EXPECT_THAT(calls.seen, IsSubsetOf(reached(operators_of(model), false))) << name;
  }
}

TEST_P(Dependencies, MissNoCallOfABackwardPass) {
  const Model model = Model::load(fixture("resnet18.pt2"));
  const Tensor input = set_requires_grad(
      clone(model.arrange(read_safetensors(fixture("resnet18.in.safetensors")))[0]));
  Calls calls;
  const Tensor output = model.run(input)[0];
  grad(output, input, {.grad_outputs = {ones_like(output)}});
  EXPECT_THAT(calls.seen, Contains("aten::convolution_backward"));
  EXPECT_THAT(calls.seen, IsSubsetOf(reached(operators_of(model), true)));
}

INSTANTIATE_TEST_SUITE_P(, Dependencies,
                         testing::Values("reference", "{name: sim, options: {narrow: true}}"),
                         [](const auto& test) { return test.index == 0 ? "reference" : "narrow"; });

TEST(ReachableOperators, FollowDecompositionsAndOnRequestDerivatives) {
  const auto forward = reached(&ops::aten::linear_out, false);
  EXPECT_THAT(forward, IsSupersetOf({"aten::linear", "aten::addmm", "aten::bmm", "aten::clone",
                                     "aten::view", "aten::gather", "aten::scatter.src"}));
  for (const char* other : {"aten::linear.out", "aten::matmul", "aten::exp", "aten::convolution"}) {
    EXPECT_THAT(forward, Not(Contains(other)));
  }
  EXPECT_THAT(reached(&ops::aten::linear, true),
              IsSupersetOf({"aten::matmul", "aten::sum.dim_IntList"}));
}

}  // namespace
}  // namespace opdock::test
