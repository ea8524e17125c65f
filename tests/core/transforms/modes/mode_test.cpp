#include <support/function_mode.hpp>
#include <support/tensors.hpp>

#include <thread>

namespace opdock::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Args = ListRef<ValueRef>;
using Results = std::span<Value>;

TEST(Mode, SeesFactoriesHostDataViewsAndWrites) {
  Names names;
  const UseMode use(names);
  const Tensor x = tensor<float>({1, 2});
  add_(x, ones({2}));
  mul_out(empty({2}), x, x);
  EXPECT_THAT(elements(view(x, {2, 1})), ElementsAre(2, 3));
  rand({1});
  EXPECT_THAT(names.seen, ElementsAre("aten::lift_fresh", "aten::ones", "aten::add_.Tensor",
                                      "aten::empty.memory_format", "aten::mul.out", "aten::view",
                                      "aten::rand"));
}

TEST(Mode, SeesThePiecesOfACompositeAndNotTheCastsOfAKernel) {
  const Tensor x = counting({2, 2});
  const Tensor whole = to(x, kInt64);
  Names names;
  const UseMode use(names);
  matmul(x, x);
  add(x, whole);
  EXPECT_THAT(names.seen, ElementsAre("aten::mm", "aten::add.Tensor"));
}

TEST(Mode, SeesTheSameOperatorsWithGradientsOnAndOff) {
  const Tensor x = set_requires_grad(ones({2, 2, 2}), true);
  const auto seen = [&] {
    Names names;
    const UseMode use(names);
    mul_(softmax(linear(matmul(x, select(x, 0, 0)), select(x, 0, 1)), 1), x);
    return names.seen;
  };
  const std::vector<std::string> with_gradients = seen();
  const NoGrad off;
  EXPECT_EQ(seen(), with_gradients);
}

TEST(Mode, CanReplaceACallAndItsOwnCallsGoDown) {
  const Tensor x = tensor<float>({3});
  Names below;
  Names above;
  FunctionMode squares([](const Operator& /*op*/, Args args, Results results) {
    results[0] = mul(args[0].tensor(), args[0].tensor());
  });
  const UseMode first(below);
  const UseMode second(squares);
  const UseMode third(above);
  EXPECT_THAT(active_modes(), ElementsAre(&above, &squares, &below));
  EXPECT_THAT(elements(relu(x)), ElementsAre(9));
  EXPECT_THAT(above.seen, ElementsAre("aten::relu"));
  EXPECT_THAT(below.seen, ElementsAre("aten::mul.Tensor"));
}

TEST(Mode, AHandlerThatSetsNoResultIsAnError) {
  const Tensor x = ones({1});
  FunctionMode lazy([](const Operator& /*op*/, Args /*args*/, Results /*results*/) {});
  const UseMode use(lazy);
  EXPECT_ERROR(relu(x), "aten::relu: ");
}

TEST(Mode, OneTypeOrAllCanBeSwitchedOff) {
  const Tensor x = ones({1});
  Names low;
  LoggingMode log;
  Names high;
  const UseMode first(low);
  const UseMode second(log);
  const UseMode third(high);
  {
    const WithoutModes<Names> off;
    EXPECT_THAT(active_modes(), ElementsAre(&log));
    exp(x);
    const UseMode again(high);
    cos(x);
  }
  {
    const WithoutModes off;
    EXPECT_TRUE(active_keys({}).empty());
    tanh(x);
  }
  relu(x);
  EXPECT_THAT(low.seen, ElementsAre("aten::relu"));
  EXPECT_THAT(high.seen, ElementsAre("aten::cos", "aten::relu"));
  EXPECT_THAT(log.text(), testing::AllOf(testing::HasSubstr("aten::exp"),
                                         testing::Not(testing::HasSubstr("aten::tanh"))));
}

TEST(Mode, EnteringAnActiveModeAgainIsAnErrorThatChangesNothing) {
  Names names;
  Names other;
  {
    const UseMode use(names);
    const UseMode between(other);
    EXPECT_ERROR(const UseMode again(names), "already active");
    EXPECT_THAT(active_modes(), ElementsAre(&other, &names));
  }
  const UseMode later(names);
  EXPECT_THAT(active_modes(), ElementsAre(&names));
}

TEST(Mode, AHandlerMayEnterItsOwnModeToSeeADecomposition) {
  const Tensor x = ones({1});
  std::vector<std::string_view> seen;
  FunctionMode mode([&](const Operator& op, Args args, Results results) {
    seen.push_back(op.name());
    if (&op != &ops::aten::silu) return op.call(args, results);
    const UseMode again(mode);
    results[0] = mul(args[0].tensor(), sigmoid(args[0].tensor()));
  });
  const UseMode use(mode);
  silu(x);
  EXPECT_THAT(seen, ElementsAre("aten::silu", "aten::sigmoid", "aten::mul.Tensor"));
}

TEST(Mode, WorksInsideAKernelWhereOuterModesStayOff) {
  Names outer;
  Names inner;
  const Library library = Library("modes_test")
                              .def("twice(Tensor x) -> Tensor")
                              .impl("twice", kCPU, [&](const Tensor& x) {
                                const UseMode use(inner);
                                return add(x, x);
                              });
  const Tensor x = ones({1});
  const Operator& twice = *find_operator("modes_test::twice");
  const UseMode use(outer);
  EXPECT_THAT(elements(twice.call({x})[0].tensor()), ElementsAre(2));
  {
    const KeyScope skipped({}, Key::kMode);
    twice.call({x});
  }
  EXPECT_THAT(outer.seen, ElementsAre("modes_test::twice"));
  EXPECT_THAT(inner.seen, ElementsAre("aten::add.Tensor", "aten::add.Tensor"));
}

TEST(Mode, NumbersKeepTheirWeakDtype) {
  const Tensor half = to(tensor<float>({3388}), kFloat16);
  const Tensor byte = tensor<uint8_t>({200});
  const double expected = div(half, 524288).item().to_double();
  FunctionMode copies([](const Operator& op, Args args, Results results) {
    op.call(MappedArguments(args, std::identity()), results);
  });
  const UseMode use(copies);
  const Tensor quotient = ops::aten::div_Tensor.call({half, 524288})[0].tensor();
  EXPECT_EQ(quotient.dtype(), kFloat16);
  EXPECT_EQ(quotient.item().to_double(), expected);
  EXPECT_EQ(add(select(byte, 0, 0), 100).dtype(), kUInt8);
  EXPECT_EQ(mul(byte, 0.5).dtype(), kFloat32);
}

TEST(Mode, AnExceptionLeavesTheStackAsItWas) {
  const Tensor x = ones({1});
  Names names;
  FunctionMode throws([](const Operator& op, Args args, Results results) {
    const WithoutModes off;
    if (&op == &ops::aten::exp) throw std::runtime_error("no exp");
    op.call(args, results);
  });
  {
    const UseMode first(throws);
    const UseMode second(names);
    EXPECT_ERROR(exp(x), "no exp");
    EXPECT_THAT(active_modes(), ElementsAre(&names, &throws));
    relu(x);
  }
  EXPECT_THAT(names.seen, ElementsAre("aten::exp", "aten::relu"));
  EXPECT_THAT(active_modes(), IsEmpty());
  EXPECT_TRUE(active_keys({}).empty());
}

TEST(Mode, ReachesOnlyTheThreadsThatAreGivenIt) {
  const Tensor x = ones({1});
  Names names;
  const UseMode use(names);
  std::thread([&] { exp(x); }).join();
  {
    std::vector<std::jthread> workers(4);
    for (std::jthread& worker : workers) {
      worker = std::jthread([&, state = thread_state] {
        const UseThreadState inherit(state);
        for (int i = 0; i < 100; ++i) relu(x);
      });
    }
  }
  EXPECT_EQ(names.seen, std::vector<std::string>(400, "aten::relu"));
}

TEST(ModeDeathTest, LeavingOutOfOrderStopsWithAMessage) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  Names first;
  Names second;
  const auto leave_the_outer_first = [&] {
    std::optional<UseMode> outer(first);
    const UseMode inner(second);
    outer.reset();
  };
  EXPECT_DEATH(leave_the_outer_first(), "end such scopes in reverse order");
}

}  // namespace
}  // namespace opdock::test
