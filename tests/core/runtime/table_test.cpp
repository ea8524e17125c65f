// Which handler a call reaches, and in what order.
#include <support/tensors.hpp>

#include <thread>

namespace opdock::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::IsEmpty;

class Table : public testing::Test {
 protected:
  /// Notes the call, and passes it on.
  Handler note(const std::string& label) {
    return [this, label](const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
      seen.push_back(label + " " + std::string(op.name()));
      redispatch(op, args, results);
    };
  }

  /// Notes the call, and returns the first argument.
  Handler stop(const std::string& label) {
    return [this, label](const Operator&, ListRef<ValueRef> args, std::span<Value> results) {
      seen.push_back(label);
      results[0] = args[0].tensor();
    };
  }

  std::vector<std::string> take() { return std::exchange(seen, {}); }

  std::vector<std::string> seen;
  const Tensor x = counting({2, 2});
  Library library{"t"};
};

TEST_F(Table, GoesFromTheTopKeyDownAndHidesTheBackendsOwnCalls) {
  library.fallback(Key::kMode, note("m")).fallback(Key::kTracer, note("t"));
  const Tensor integers = tensor<int64_t>({1, 2});
  const KeyScope on(Key::kTracer | Key::kMode);
  EXPECT_THAT(elements(add(x, integers)), ElementsAre(1, 3, 3, 5));
  EXPECT_THAT(seen, ElementsAre("m aten::add.Tensor", "t aten::add.Tensor"));
}

TEST_F(Table, ExpandsCompositesAboveTheKeysUnlessTheyAreWhole) {
  library.fallback(Key::kMode, note("m"));
  const KeyScope on(Key::kMode);
  layer_norm(x, {2});
  mul_(x, 2);
  clone(x);
  tensor({1, 2});
  EXPECT_THAT(seen, ElementsAre("m aten::native_layer_norm", "m aten::mul_.Tensor", "m aten::clone",
                                "m aten::lift_fresh"));
}

TEST_F(Table, TakesKeysFromTensorsAndTheirStorage) {
  library.fallback(Key::kTracer, note("t"));
  const Tensor marked = counting({2});
  const Tensor row = select(x, 0, 0);
  marked.impl()->keys = Key::kTracer;
  linear(x, x);
  EXPECT_THAT(seen, IsEmpty());
  linear(x, x, marked);
  x.storage().keys = Key::kTracer;
  exp(row);
  EXPECT_THAT(seen, ElementsAre("t aten::linear", "t aten::exp"));
}

TEST_F(Table, RestoresTheKeysAfterAnError) {
  library.fallback(Key::kMode, note("m"));
  const KeyScope on(Key::kMode);
  EXPECT_ERROR(mm(x, counting({3, 3})), "aten::mm: self is 2x2 and mat2 is 3x3");
  {
    const KeyScope off({}, Key::kMode);
    exp(x);
  }
  relu(x);
  EXPECT_THAT(seen, ElementsAre("m aten::mm", "m aten::relu"));
  EXPECT_ERROR(redispatch(ops::aten::relu, {x}, {}), "redispatch is for a handler");
}

TEST_F(Table, PrefersAKernelToAFallbackAndSkipsAFallthrough) {
  library.fallback(Key::kMode, note("any"))
      .impl("aten::exp", Key::kMode, note("own"))
      .impl("aten::relu", Key::kMode, Handler::fallthrough());
  const KeyScope on(Key::kMode);
  relu(exp(cos(x)));
  EXPECT_THAT(seen, ElementsAre("any aten::cos", "own aten::exp"));
}

TEST_F(Table, KeepsWritesToListsAndViewsThroughAFallback) {
  library.def("bump_(Tensor(a!)[] list) -> ()").fallback(Key::kMode, note("m"));
  library.impl("bump_", kCPU, [](TensorList list) {
    for (const Tensor& each : list) add_(each, 1);
  });
  const KeyScope on(Key::kMode);
  TypedOperator<void(TensorList)>("t::bump_")({select(x, 0, 0), select(x, 1, 0)});
  EXPECT_THAT(elements(x), ElementsAre(2, 2, 3, 3));
  EXPECT_THAT(seen, ElementsAre("m aten::select.int", "m aten::select.int", "m t::bump_"));
}

TEST_F(Table, PrefersABackendsOwnAutogradKeyToTheAlias) {
  library.def("f(Tensor x) -> Tensor").impl("f", kCPU, stop("cpu"));
  const TypedOperator<Tensor(Tensor)> f("t::f");
  const UseBackends use(backends("reference"));
  const KeyScope on(Key::kAutograd);
  Library own = Library("t").impl("f", kAutogradCPU, note("own"));
  library.impl("f", kAutograd, note("alias")).impl("f", kAutogradCUDA, note("cuda"));
  f(x);
  EXPECT_THAT(take(), ElementsAre("own t::f", "cpu"));
  own.impl("f", autograd_key("Reference"), note("named")).impl("f", autograd_key("b"), note("b"));
  f(x);
  EXPECT_THAT(take(), ElementsAre("named t::f", "cpu"));
  own = Library("t");
  f(x);
  EXPECT_THAT(take(), ElementsAre("alias t::f", "cpu"));
}

TEST_F(Table, ChoosesByDeviceAndBackend) {
  library.def("f(Tensor x, Device? device=None) -> Tensor").impl("f", kCPU, stop("cpu"));
  const Operator& f = *find_operator("t::f");
  EXPECT_ERROR(f.call({x, Device{kDLCUDA}}),
               "no kernel serves this call (there are kernels at CPU)");
  library.impl("f", kCUDA, stop("cuda")).impl("f", backend_key("plain"), stop("plain"));
  f.call({x});
  f.call({x, Device{kDLCUDA}});
  const UseBackends use(backends(TEST_PLUGINS "/libplain.so"));
  f.call({x});
  EXPECT_THAT(seen, ElementsAre("cpu", "cuda", "plain"));
}

TEST_F(Table, PutsAKernelInFrontOfThePlugins) {
  const TypedOperator<Tensor(const Tensor&)> op(ops::aten::relu);
  library.impl(op.op(), kCPU, [&](const Tensor& self) { return op.redispatch(self - 1) * 10; });
  EXPECT_THAT(elements(relu(x)), ElementsAre(0, 0, 10, 20));
  library = Library("t");
  EXPECT_THAT(elements(relu(x)), ElementsAre(0, 1, 2, 3));
  EXPECT_TRUE(ops::aten::relu.keys().empty());
}

TEST_F(Table, GivesABackendsFallbackOnlyWhatItsPluginLacks) {
  library.fallback(backend_key("plain"), note("lacks"));
  const Warnings quiet;
  exp(x);
  const UseBackends use(backends(TEST_PLUGINS "/libplain.so"));
  exp(relu(t(x)));
  EXPECT_THAT(seen, ElementsAre("lacks aten::exp"));
}

TEST_F(Table, ExpandsACompositeAboveTheKeysAndPrefersAKernelBelowThem) {
  library.def("f(Tensor x) -> Tensor").fallback(Key::kMode, note("m"));
  library.impl("f", kComposite, [](const Tensor& t) { return exp(t); });
  const TypedOperator<Tensor(const Tensor&)> f("t::f");
  EXPECT_EQ(elements(f(x))[0], 1);
  library.impl("f", kCPU, stop("cpu")).impl("f", kAutograd, note("alias"));
  f(x);
  EXPECT_THAT(take(), ElementsAre("cpu"));
  const KeyScope on(Key::kMode);
  f(x);
  EXPECT_THAT(take(), ElementsAre("m aten::exp"));
  library.impl("f", kAutogradCPU, note("own"));
  f(x);
  EXPECT_THAT(take(), ElementsAre("m t::f", "cpu"));
}

TEST_F(Table, NeverGivesAKernelAFakeTensor) {
  const Tensor fake = make_fake({2}, {}, kFloat32);
  library.impl("aten::exp", kFake, Handler::fallthrough()).impl("aten::cos", kFake, note("f"));
  const KeyScope off({}, Key::kFake);
  EXPECT_ERROR(exp(fake), "an argument is fake or symbolic");
  EXPECT_ERROR(cos(fake), "an argument is fake or symbolic");
}

TEST_F(Table, IsDumpedWithTheOriginOfEachEntry) {
  library.def("f(Tensor x) -> Tensor", {"a.cpp", 1})
      .impl("f", kCPU, stop(""), {"a.cpp", 2})
      .impl("f", kCPU, [](const Tensor& t) { return t; })
      .impl("f", Key::kMode, Handler::fallthrough(), {"a.cpp", 4});
  const Patch patch("t::f", kAutogradCPU, stop(""), {"b.cpp", 5});
  const std::string text = dump_table("t::f");
  for (const char* line :
       {"^t::f\\(Tensor x\\) -> Tensor\n  defined at a.cpp:1\n",
        "  CPU: typed kernel at CPU from [^\n]*table_test.cpp:[0-9]+\n",
        "  overridden: boxed kernel at CPU from a.cpp:2\n",
        "  Mode: fallthrough at Mode from a.cpp:4\n", "  AutogradCPU: patch from b.cpp:5\n"}) {
    EXPECT_THAT(text, ContainsRegex(line));
  }
  EXPECT_THAT(dump_table(),
              ContainsRegex("Backend: plugin kernel from schemas/pointwise.yaml:[0-9]+"));
}

using Patches = Table;

TEST_F(Patches, NestAndEndWithTheirScope) {
  {
    const Patch outer({{"exp", kCPU, stop("outer exp")}, {"cos", kCPU, stop("outer cos")}});
    {
      const Patch inner("exp", kCPU, stop("inner exp"));
      cos(exp(x));
    }
    exp(x);
  }
  EXPECT_EQ(elements(exp(x))[0], 1);
  EXPECT_THAT(seen, ElementsAre("inner exp", "outer cos", "outer exp"));
  EXPECT_TRUE(ops::aten::exp.keys().empty());
}

TEST_F(Patches, EndOnAnErrorAndInAnyOrder) {
  EXPECT_ERROR((Patch("mm", kCPU, note("p")), mm(x, counting({3, 3}))), "inner sizes must match");
  EXPECT_ERROR(Patch({{"exp", kCPU, stop("")}, {"cos", kCPU, [] {}}}), "the number of arguments");
  auto first = std::make_unique<Patch>("exp", kCPU, stop("first"));
  auto second = std::make_unique<Patch>("cos", kCPU, stop("second"));
  first.reset();
  cos(exp(mm(x, x)));
  second.reset();
  EXPECT_THAT(seen, ElementsAre("p aten::mm", "second"));
  EXPECT_EQ(thread_state.patches, nullptr);
}

TEST_F(Patches, ReachAnotherThreadOnlyIfItAsks) {
  const Patch patch("exp", kCPU, stop("patched"));
  std::jthread([&] { EXPECT_EQ(elements(exp(x))[0], 1); }).join();
  EXPECT_THAT(seen, IsEmpty());
  std::jthread([&, state = thread_state] {
    const UseThreadState use(state);
    exp(x);
  }).join();
  EXPECT_THAT(seen, ElementsAre("patched"));
}

TEST_F(Patches, ReachThePiecesOfComposites) {
  const Patch patch({{"mm", kCPU, note("p")}, {"copy_", kCPU, note("p")}});
  matmul(x, clone(x));
  EXPECT_THAT(seen, ElementsAre("p aten::copy_", "p aten::mm"));
}

TEST_F(Patches, TakeAnotherKeysEntry) {
  library.def("f(Tensor x) -> Tensor").impl("f", kCPU, stop("cpu")).impl("f", kCUDA, stop("cuda"));
  const Operator& f = *find_operator("t::f");
  {
    const Patch patch(f, kCPU, kCUDA);
    f.call({x});
  }
  f.call({x});
  EXPECT_THAT(seen, ElementsAre("cuda", "cpu"));
  EXPECT_ERROR(Patch(f, kCPU, kComposite), "t::f has no entry at Composite");
  EXPECT_ERROR(Patch(f, kAutograd, kCPU), "a handler at CPU cannot serve Autograd");
}

TEST_F(Patches, ReplaceOrForceADecomposition) {
  library.fallback(Key::kMode, note("m"));
  const Patch replaced("matmul", kComposite,
                       [](const Tensor& a, const Tensor& b) { return a + b; });
  EXPECT_THAT(elements(matmul(x, x)), ElementsAre(0, 2, 4, 6));
  const Patch forced("clone", kAutograd, kComposite);
  const KeyScope on(Key::kMode);
  clone(x);
  EXPECT_THAT(seen, ElementsAre("m aten::_to_copy"));
}

TEST_F(Patches, OfACompositesKernelHoldUnderEveryKey) {
  const Patch patch("matmul", kCPU, [](const Tensor&, const Tensor&) { return full({1, 1}, 7.0); });
  const Tensor a = set_requires_grad(ones({1, 1}));
  EXPECT_EQ(matmul(a, a).item().to_double(), 7);
  EXPECT_TRUE(requires_grad(matmul(a, a)));
}

TEST_F(Patches, MustGiveEachResult) {
  const Patch patch("exp", kCPU, [](const Tensor&) { return Tensor(); });
  EXPECT_ERROR(exp(set_requires_grad(ones({1}))), "a handler gave None for result 0");
}

}  // namespace
}  // namespace opdock::test
