#include <support/function_mode.hpp>

#include <thread>

#include "few.hpp"

namespace opdock::test {
namespace {

namespace aten = ops::aten;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pointwise;
using Args = ListRef<ValueRef>;

/// The operators that `work` leaves for the backends, but for views.
std::vector<std::string> rewritten(CapabilityMode& mode, const std::function<void()>& work) {
  Names names;
  const UseBackends backends(few_config(FallbackPolicy::kAllow));
  const UseMode below(names);
  const UseMode use(mode);
  work();
  std::erase_if(names.seen, [](const std::string& name) {
    return find_operator(name)->schema().kind == OpKind::kView;
  });
  return names.seen;
}

TEST(CapabilityMode, RewritesRecursivelyIntoWhatTheBackendHas) {
  const Tensor x = counting({3, 2});
  const Tensor weight = mul(counting({4, 2}), 0.1);
  const Tensor bias = counting({4});
  const std::vector<double> expected = elements(silu(linear(x, weight, bias)));
  CapabilityMode mode(few());
  const auto work = [&] {
    const UseBackends strict(few_config(FallbackPolicy::kError));
    EXPECT_THAT(elements(silu(linear(x, weight, bias))),
                Pointwise(testing::DoubleNear(1e-5), expected));
  };
  EXPECT_THAT(rewritten(mode, work),
              ElementsAre("aten::bmm", "aten::add.Tensor", "aten::sigmoid", "aten::mul.Tensor"));
}

TEST(CapabilityMode, KeepsTheOriginalUnlessEveryPieceIsSupported) {
  const Tensor even = ones({2, 2});
  const Tensor odd = ones({3, 3});
  const Tensor wide = ones({2, 2}, kFloat64);
  CapabilityMode mode(few());
  const auto work = [&] {
    for (const Tensor& x : {even, odd, wide, even}) mm(x, x);
    silu(wide);
    exp(even);
  };
  EXPECT_THAT(rewritten(mode, work), ElementsAre("aten::bmm", "aten::mm", "aten::mm", "aten::bmm",
                                                 "aten::silu", "aten::exp"));
  EXPECT_ERROR(rewritten(mode, [&] { mm(even, odd); }), "aten::mm: self is 2x2 and mat2 is 3x3");
}

TEST(CapabilityMode, KeepsWhatTheBackendHasUnlessTheCallbackSaysOtherwise) {
  const Tensor x = ones({2, 2});
  const auto work = [&] { silu(mm(x, x)); };
  const Backend& reference = load_backend({"reference"});
  CapabilityMode plain(reference);
  EXPECT_THAT(rewritten(plain, work), ElementsAre("aten::mm", "aten::silu"));
  CapabilityMode choosy(reference,
                        {.keep = [](const Operator& op, Args) { return &op != &aten::silu; }});
  EXPECT_THAT(rewritten(choosy, work),
              ElementsAre("aten::mm", "aten::sigmoid", "aten::mul.Tensor"));
}

TEST(CapabilityMode, RewritesAWriteOnceAndInPlace) {
  const Tensor x = tensor<float>({0, 1, 0, 2});
  const Tensor odd = slice(x, 0, 1, 4, 2);
  CapabilityMode mode(few());
  EXPECT_THAT(rewritten(mode, [&] { silu_(odd); }),
              ElementsAre("aten::sigmoid", "aten::mul.Tensor", "aten::copy_"));
  EXPECT_THAT(elements(x), Pointwise(testing::DoubleNear(1e-6), {0.0, 0.7310586, 0.0, 1.7615942}));
}

TEST(CapabilityMode, TellsCallsApartByAttributesAndMayUseTheOperatorItself) {
  DecompositionTable table;
  table.add(aten::add_Tensor, [](Args args) {
    return add(args[0].tensor(), mul(args[1].tensor(), args[2].scalar()));
  });
  const Tensor x = ones({1});
  CapabilityMode mode(few(), {.decompositions = table});
  const auto work = [&] { EXPECT_THAT(elements(add(add(x, x), x, 3)), ElementsAre(5)); };
  EXPECT_THAT(rewritten(mode, work),
              ElementsAre("aten::add.Tensor", "aten::mul.Tensor", "aten::add.Tensor"));
}

TEST(CapabilityMode, ACycleOrADecompositionThatReadsElementsKeepsTheOriginal) {
  DecompositionTable table;
  table.add(aten::exp, [](Args args) { return cos(args[0].tensor()); })
      .add(aten::cos, [](Args args) { return exp(args[0].tensor()); })
      .add(aten::sqrt,
           [](Args args) { return mul(args[0].tensor(), sigmoid(args[0].tensor()).item()); });
  const Tensor x = ones({1});
  CapabilityMode mode(few(), {.decompositions = table});
  EXPECT_THAT(rewritten(mode, [&] { sqrt(exp(cos(x))); }),
              ElementsAre("aten::cos", "aten::exp", "aten::sqrt"));
}

TEST(CapabilityMode, DecidesOnceForEachKindOfCallWithinABound) {
  int asked = 0;
  CapabilityMode mode(few(), {.keep = [&](const Operator&, Args) { return ++asked > 0; }});
  const Tensor row = zeros({CapabilityMode::kMostDecisions + 1});
  const UseMode use(mode);
  for (int i = 0; i < 3; ++i) silu(counting({2}));
  EXPECT_EQ(asked, 1);
  for (size_t i = 0; i < CapabilityMode::kMostDecisions; ++i) {
    silu(slice(row, 0, static_cast<int64_t>(i), static_cast<int64_t>(i) + 1));
  }
  asked = 0;
  silu(counting({2}));
  EXPECT_EQ(asked, 1);
}

TEST(CapabilityMode, ItsTrialsAreHiddenFromTracesSubclassesAndWatchers) {
  const auto log = std::make_shared<CallLog>();
  const Tensor x = logging_tensor(ones({3, 3}), log);
  CapabilityMode mode(few());
  Profiler profiler;
  const UseWatcher watch(profiler);
  const auto function = [&](TensorList inputs) {
    const UseMode use(mode);
    return silu(mm(inputs[0], inputs[0]));
  };
  const ir::Graph graph = trace(function, x, {.kind = TraceKind::kFake});
  std::vector<std::string_view> nodes;
  for (const ir::Node& node : graph.nodes()) nodes.push_back(node.op->name());
  EXPECT_THAT(nodes, ElementsAre("aten::mm", "aten::sigmoid", "aten::mul.Tensor"));
  EXPECT_EQ(std::ranges::count(log->text(), '\n'), 4) << log->text();
  EXPECT_THAT(profiler.events(), IsEmpty());
}

TEST(CapabilityMode, LeavesASymbolicTraceGeneral) {
  CapabilityMode mode(few());
  const Tensor weight = counting({1, 2});
  const auto function = [&](TensorList inputs) {
    const UseMode use(mode);
    return linear(inputs[0], weight);
  };
  const ir::Graph graph = trace(function, ones({3, 2}), {.kind = TraceKind::kSymbolic});
  const Tensor x = counting({4, 2});
  const UseBackends strict(few_config(FallbackPolicy::kError));
  EXPECT_THAT(elements(ir::Interpreter(graph)(x)[0]), ElementsAre(1, 3, 5, 7));
}

TEST(CapabilityMode, ServesSeveralThreads) {
  const UseBackends strict(few_config(FallbackPolicy::kError));
  CapabilityMode mode(few());
  const UseMode use(mode);
  std::vector<std::jthread> workers(3);
  for (std::jthread& worker : workers) {
    worker = std::jthread([state = thread_state] {
      const UseThreadState inherit(state);
      for (int64_t rows = 1; rows < 20; ++rows) {
        EXPECT_EQ(mm(ones({rows, 2}), ones({2, 1})).at({0, 0}).to_double(), 2);
      }
    });
  }
}

TEST(CapabilityMode, NeverGivesAFakeForRealArguments) {
  Tensor kept;
  CapabilityOptions options;
  options.decompositions.add(aten::exp, [&](Args args) {
    if (!kept.defined()) kept = ones({2});
    return args[0].tensor() * kept;
  });
  const Tensor x = ones({2});
  CapabilityMode mode(few(), options);
  const UseMode use(mode);
  EXPECT_ERROR(exp(x), "kept a fake tensor from its trial");
}

}  // namespace
}  // namespace opdock::test
