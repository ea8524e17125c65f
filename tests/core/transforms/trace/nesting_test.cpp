// Traces inside traces, modes and subclasses.
#include "../subclass/pair.hpp"
#include "fixture.hpp"

namespace opdock::test {
namespace {

/// The parameter is the outer trace's kind.
using Nesting = EachKind;
INSTANTIATE_TEST_SUITE_P(Trace, Nesting, testing::ValuesIn(kKinds), kind_name);

std::vector<std::string> tensor_calls(const ir::Graph& graph) {
  std::vector<std::string> names = calls(graph);
  std::erase(names, "sym_size.int");
  return names;
}

Tensor plus_ones(TensorList x) { return x[0] + ones(x[0].sym_sizes()); }

TEST_P(Nesting, TheOuterTraceRecordsAnOrdinaryOne) {
  for (const TraceKind inner_kind : kKinds) {
    const auto outer = [&](TensorList x) {
      const Tensor y = relu(x[0]);
      const Tensor captured = x[0] * 2;
      const auto inner = [&](TensorList in) { return add_(in[0], plus_ones(captured)); };
      EXPECT_THAT(tensor_calls(trace(inner, y, {.kind = inner_kind})),
                  ElementsAre("ones", "add.Tensor", "add_.Tensor"));
      return y;
    };
    const auto replay = traced(outer, ones({2}));
    EXPECT_THAT(tensor_calls(replay.graph()),
                ElementsAre("relu", "mul.Tensor", "ones", "add.Tensor",
                            inner_kind == TraceKind::kReal ? "add_.Tensor" : "add.Tensor"));
    const int64_t size = GetParam() == TraceKind::kSymbolic ? 3 : 2;
    expect_close(replay(counting({size})), outer(counting({size})));
  }
}

TEST_P(Nesting, AnIsolatedTraceLeaksNothing) {
  for (const TraceKind inner_kind : kKinds) {
    const Tensor state = zeros({1});
    const auto outer = [&](TensorList x) {
      const Tensor y = relu(x[0]);
      const SymInt size = y.sym_size(0);
      const uint64_t version = y.version();
      const auto inner = [&](TensorList in) {
        trace(plus_ones, in, {.kind = inner_kind});
        trace([](TensorList z) { return cos(z[0]); }, in, {.kind = inner_kind, .isolated = true});
        add_(state, rand({size < 4 ? size - 1 : 1}));
        mul_(y, tensor<float>({3, 4}));
        return add_(in[0], in[0].size(0) + y.size(0));
      };
      EXPECT_THAT(tensor_calls(trace(inner, y, {.kind = inner_kind, .isolated = true})),
                  testing::IsSupersetOf({"ones", "rand", "lift_fresh_copy", "mul_.Tensor"}));
      EXPECT_EQ(y.version(), version);
      if (is_real()) {
        const KeyScope off({}, Key::kTracer);
        EXPECT_THAT(elements(y), ElementsAre(1, 1));
      }
      return y;
    };
    manual_seed(1);
    const Tensor next = rand({1});
    manual_seed(1);
    EXPECT_EQ(to_text(traced(outer, ones({2})).graph()),
              to_text(traced([](TensorList x) { return relu(x[0]); }, ones({2})).graph()));
    EXPECT_THAT(elements(state), ElementsAre(0));
    EXPECT_EQ(elements(rand({1})), elements(next));
  }
}

TEST_P(Nesting, AnIsolatedTraceUndoesItsWritesAfterAnError) {
  const Tensor x = ones({2});
  const auto failing = [](TensorList in) { return mm(mul_(in[0], 5), in[0]); };
  EXPECT_ERROR(trace(failing, x, {.kind = GetParam(), .isolated = true}), "aten::mm");
  EXPECT_THAT(elements(x), ElementsAre(1, 1));
}

TEST_P(Nesting, LoggingModesSeeOnlyWhatIsNotIsolated) {
  LoggingMode first;
  LoggingMode second;
  const auto isolated = [](const Tensor& x) {
    EXPECT_THAT(tensor_calls(trace(plus_ones, x, {.isolated = true})),
                ElementsAre("ones", "add.Tensor"));
  };
  const auto outer = [&](TensorList x) {
    const UseMode one(first);
    isolated(x[0]);
    const UseMode two(second);
    isolated(x[0]);
    return relu(x[0]);
  };
  EXPECT_THAT(calls(traced(outer, ones({2})).graph()), ElementsAre("relu"));
  EXPECT_EQ(first.text(), second.text());
  EXPECT_THAT(first.text(), testing::MatchesRegex("[^\n]* = input\n[^\n]* = aten::relu...."
                                                  "\n"));
}

void expect_isolated_gradient(const Operator& op, const Tensor& x) {
  const auto function = [&](TensorList in) {
    return grad(sum(op.call({set_requires_grad(in[0])})[0].tensor()), in);
  };
  EXPECT_THAT(calls(trace(function, x, {.isolated = true})), testing::IsSupersetOf({"sin", "cos"}));
}

TEST_P(Nesting, AnIsolatedTraceWorksInsideHandlers) {
  struct TracingMode : Mode {
    void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
      expect_isolated_gradient(op, leaves_of(args[0].tensor())[0]);
      op.call(args, results);
    }
  };
  struct TracingTensor : Subclass {
    bool dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
      expect_isolated_gradient(op, leaves_of(args[0].tensor())[0]);
      call_default(op, args, results);
      return true;
    }
  };
  const auto outer = [](TensorList x) {
    TracingMode mode;
    const UseMode use(mode);
    return sin(x[0]);
  };
  const Tensor x = make_subclass(ones({2}), std::make_shared<TracingTensor>());
  EXPECT_THAT(calls(traced(outer, x).graph()), ElementsAre("sin"));
}

TEST_P(Nesting, RecordsTheCallsThatASubclassMakes) {
  for (const bool isolated : {false, true}) {
    const auto log = std::make_shared<CallLog>();
    const Tensor pair = Pair::of(logging_tensor(ones({2}), log), ones({2}));
    const auto function = [](TensorList x) { return exp(x[0]); };
    const ir::Interpreter replay(trace(function, pair, {.kind = GetParam(), .isolated = isolated}));
    EXPECT_THAT(calls(replay.graph()), ElementsAre("exp", "exp"));
    EXPECT_EQ(replay.graph()[replay.graph().inputs()[1]].name, "x0.1");
    EXPECT_THAT(log->text(), HasSubstr("aten::exp"));
    expect_close(replay({zeros({2}), counting({2})}), {ones({2}), exp(counting({2}))});
  }
}

TEST_P(Nesting, AnIsolatedTraceOfASubclassLeaksNothing) {
  const auto outer = [](TensorList x) {
    const Tensor logged = set_requires_grad(logging_tensor(x[0], std::make_shared<CallLog>()));
    const auto inner = [](TensorList in) { return grad(sum(sin(in[0])), in); };
    EXPECT_THAT(calls(trace(inner, logged, {.isolated = true})),
                testing::IsSupersetOf({"sin", "cos"}));
    return relu(x[0]);
  };
  EXPECT_THAT(calls(traced(outer, ones({2})).graph()), ElementsAre("relu"));
}

TEST_F(Trace, TheOuterTraceDependsOnAnIsolatedGraphOnceItReplaysIt) {
  const auto outer = [](TensorList x) {
    const SymInt half = x[0].sym_size(0) / 2;
    const auto inner = [&](TensorList /*none*/) {
      return half < 4 ? slice(x[0], 0, 0, half) * 2 : x[0];
    };
    const ir::Graph graph = trace(inner, {}, {.isolated = true});
    return ir::Interpreter(retrace(graph, {}))({});
  };
  const ir::Interpreter replay(trace(outer, ones({4}), {.kind = TraceKind::kSymbolic}));
  EXPECT_THAT(elements(replay(counting({6}))[0]), ElementsAre(0, 2, 4));
  EXPECT_ERROR(replay(counting({8})), "but s0 is 8");
}

}  // namespace
}  // namespace opdock::test
