// Subclasses under autograd and in traces.
#include <support/tensors.hpp>

#include "pair.hpp"

namespace opdock::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Tensor leaf_pair() {
  return set_requires_grad(Pair::of(tensor<float>({1, 2}), tensor<float>({3, 4})), true);
}

TEST(SubclassAutograd, AWrappersGradientIsAWrapper) {
  const Tensor x = leaf_pair();
  EXPECT_THAT(all_elements(grad(sum(mul(x, x)), x)[0]), ElementsAre(2, 4, 6, 8));
}

TEST(SubclassAutograd, AWriteThroughAViewReachesTheGradient) {
  const Tensor x = leaf_pair();
  const Tensor y = mul(x, x);
  mul_(select(y, 0, 1), 10);
  EXPECT_THAT(all_elements(y), ElementsAre(1, 40, 9, 160));
  EXPECT_THAT(all_elements(grad(sum(y), x)[0]), ElementsAre(2, 40, 6, 80));
}

TEST(SubclassAutograd, AWriteToASavedWrapperIsCaught) {
  const Tensor x = leaf_pair();
  const Tensor y = exp(x);
  const Tensor loss = sum(y);
  add_(select(detach(y), 0, 0), 1);
  EXPECT_ERROR(grad(loss, x), "changed in place");
}

TEST(SubclassAutograd, AnAliasIsANewLeafWhoseBackwardCallsItSees) {
  const auto log = std::make_shared<CallLog>();
  const Tensor plain = set_requires_grad(tensor<float>({1, 2}), true);
  const Tensor x = logging_tensor(plain, log);
  EXPECT_FALSE(requires_grad(x));
  set_requires_grad(x, true);
  const Tensor y = relu(x);
  const Tensor z = clone(y);
  mul_(slice(z, 0, 1), 3);
  backward(sum(z));
  EXPECT_THAT(elements(accumulated_grad(x)), ElementsAre(1, 3));
  EXPECT_FALSE(accumulated_grad(plain).defined());
  EXPECT_THAT(log->text(), HasSubstr("aten::threshold_backward"));
}

TEST(SubclassTrace, RecordsTheHandlersCallsOnTheLeaves) {
  const auto log = std::make_shared<CallLog>();
  const Tensor x = logging_tensor(Pair::of(ones({2}), ones({2})), log);
  for (const TraceKind kind : {TraceKind::kReal, TraceKind::kFake, TraceKind::kSymbolic}) {
    const auto function = [](TensorList in) { return relu_(unsqueeze(mul(in[0], 2), 0)); };
    const ir::Graph graph = trace(function, x, {.kind = kind});
    const std::vector<Tensor> outputs =
        ir::Interpreter(graph)({tensor<float>({-1, 2}), tensor<float>({3, -4})});
    EXPECT_THAT(all_elements(with_leaves(x, outputs)), ElementsAre(0, 4, 6, 0));
    EXPECT_EQ(graph.nodes().size(), 6);
  }
}

TEST(LoggingTensor, TwoKindsGainNoLayersAsTheyMeet) {
  const Tensor a = logging_tensor(ones({1}), std::make_shared<CallLog>());
  const Tensor b = logging_tensor(ones({1}), std::make_shared<CallLog>());
  Tensor total = ones({1});
  for (int i = 0; i < 200; ++i) total = add(b, mul(a, total));
  EXPECT_EQ(total.item().to_double(), 201);
}

TEST(SubclassAutograd, ALibrarysViewOfAWrapperSharesItsVersion) {
  const Library library =
      Library("wrapped")
          .def("head(Tensor(a) x) -> Tensor(a)")
          .impl("head", kCPU, [](const Tensor& x) { return slice(x, 0, 0, 1); });
  const Tensor wrapper = Pair::of(ones({2}), ones({2}));
  const Tensor head = find_operator("wrapped::head")->call({wrapper})[0].tensor();
  const uint64_t before = wrapper.version();
  add_(head, 5);
  EXPECT_GT(wrapper.version(), before);
}

}  // namespace
}  // namespace opdock::test
