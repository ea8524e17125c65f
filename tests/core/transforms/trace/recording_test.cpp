// What a trace holds, and that a replay does what the function would.
#include <thread>

#include "fixture.hpp"

namespace opdock::test {
namespace {

using Recording = EachKind;
INSTANTIATE_TEST_SUITE_P(Trace, Recording, testing::ValuesIn(kKinds), kind_name);

TEST_P(Recording, ReplaysOnOtherValues) {
  const auto replay = traced([](TensorList x) { return relu(matmul(x[0], t(x[1]))) + 1; },
                             {ones({2, 3}), ones({2, 3})});
  EXPECT_THAT(calls(replay.graph()), ElementsAre("t", "mm", "relu", "add.Tensor"));
  EXPECT_THAT(elements(replay({counting({2, 3}), counting({2, 3})})[0]),
              ElementsAre(6, 15, 15, 51));
}

TEST_P(Recording, HoldsForwardAndBackward) {
  const Tensor weight = set_requires_grad(tensor<float>({1, 2, 3}));
  const auto step = [&](TensorList x) { return grad(sum(x[0] * x[0] * weight), {x[0], weight}); };
  const auto replay = traced(step, set_requires_grad(ones({3})));
  const std::vector<Tensor> gradients = replay(counting({3}));
  EXPECT_THAT(elements(gradients[0]), ElementsAre(0, 4, 12));
  EXPECT_THAT(elements(gradients[1]), ElementsAre(0, 1, 4));
}

TEST_P(Recording, AReplayIsDifferentiableWhereTheFunctionIs) {
  const auto function = [](TensorList x) {
    const Tensor frozen = [&] {
      const NoGrad off;
      return x[0] * 10;
    }();
    return sum(x[0] * frozen);
  };
  const Tensor x = set_requires_grad(counting({3}));
  EXPECT_THAT(elements(grad(traced(function, ones({3}))(x), x)[0]), ElementsAre(0, 10, 20));
  EXPECT_TRUE(is_grad_enabled());
}

TEST_P(Recording, ATracedGradientCanBeDifferentiatedAgain) {
  const auto slope = [](TensorList x) {
    return grad(sum(exp(x[0] * 2)), x, {.create_graph = true});
  };
  const Tensor x = set_requires_grad(zeros({2}));
  EXPECT_THAT(elements(grad(sum(traced(slope, x)(x)[0]), x)[0]), ElementsAre(4, 4));
}

TEST_P(Recording, UpdatesALeafWithGradientsOff) {
  const auto step = [](TensorList w) {
    const Tensor slope = grad(sum(w[0] * w[0]), w)[0];
    const NoGrad off;
    return sub_(w[0], slope, 0.25);
  };
  const Tensor w = set_requires_grad(counting({3}));
  traced(step, set_requires_grad(ones({3})))(w);
  EXPECT_THAT(elements(w), ElementsAre(0, 0.5, 1));
}

TEST_P(Recording, AnInputWithHistoryTakesWrites) {
  const auto function = [](TensorList x) { return grad(sum(mul_(x[0], 3) * 2), x); };
  EXPECT_THAT(elements(traced(function, set_requires_grad(ones({1})) * 2)(ones({1}))[0]),
              ElementsAre(2));
}

TEST_P(Recording, OneTensorPassedTwiceIsTwoInputs) {
  const Tensor x = ones({2});
  const auto replay = traced([](TensorList in) { return sub_(in[0], in[1]); }, {x, x});
  EXPECT_THAT(elements(replay({full({2}, 5.0), counting({2})})[0]), ElementsAre(5, 4));
  EXPECT_ERROR(replay({x, x}), "writes to input \"x0\", which shares memory with \"x1\"");
}

TEST_P(Recording, AWrittenCapturedTensorIsState) {
  const Tensor total = zeros({2});
  const uint64_t version = total.version();
  const auto replay = traced(
      [&](TensorList x) {
        add_(slice(total, 0, 1), sum(x[0]));
        EXPECT_ERROR(total.at(1), "a traced tensor's elements cannot be read");
        return total * 1;
      },
      ones({1}));
  EXPECT_THAT(elements(total), ElementsAre(0, is_real() ? 1 : 0));
  EXPECT_EQ(total.version() > version, is_real());
  EXPECT_TRUE(total.keys().empty());
  fill_(total, 0);
  replay(ones({1}));
  EXPECT_THAT(elements(replay(ones({1}))[0]), ElementsAre(0, 2));
  EXPECT_ERROR(replay(slice(total, 0, 1)),
               "writes to its state \"c0\", which shares memory with \"x0\"");
}

TEST_P(Recording, RefusesToWriteAnInputThatIsAConstant) {
  const Tensor captured = ones({2});
  const auto replay = traced([&](TensorList x) { return add_(x[0], 1) * captured; }, ones({2}));
  EXPECT_ERROR(replay(captured), "writes to input \"x0\", which shares memory with \"c0\"");
}

TEST_P(Recording, SeesTheWritesThatBatchNormHides) {
  const auto function = [](TensorList x) {
    return batch_norm(x[0], {}, {}, x[1], x[2], true, 0.5, 1e-5, false);
  };
  const auto replay = traced(function, {counting({2, 1}), zeros({1}), ones({1})});
  const Tensor mean = zeros({1});
  replay({counting({2, 1}), mean, ones({1})});
  EXPECT_THAT(elements(mean), ElementsAre(0.25));
  EXPECT_ERROR(replay({counting({2, 1}), mean, mean}), "shares memory");
}

TEST_P(Recording, NumbersKeepTheirWeakDType) {
  const Tensor x = ones({}, kFloat16);
  const auto replay = traced([](TensorList in) { return in[0] * 2.5 + in[1]; }, {x, wrap(1.0)});
  EXPECT_THAT(to_text(replay.graph()), HasSubstr("aten::mul.Tensor(%x0, 2.5)"));
  const Tensor result = replay({x, wrap(2.0)})[0];
  EXPECT_EQ(result.dtype(), kFloat16);
  EXPECT_EQ(result.item().to_double(), 4.5);
  EXPECT_ERROR(replay({x, ones({}, kFloat64)}), "input \"x1\" must be a wrapped number");
}

TEST_P(Recording, NewTensorsAreFreshOnEveryReplay) {
  const auto replay = traced(
      [](TensorList x) {
        return std::vector{add_(ones({1}), x[0]), add_(tensor<float>({1}), x[0])};
      },
      ones({1}));
  for (int i = 0; i < 2; ++i) {
    for (const Tensor& output : replay(ones({1}))) EXPECT_THAT(elements(output), ElementsAre(2));
  }
}

TEST_P(Recording, NoOutputLetsTheCallerChangeAConstant) {
  const Tensor captured = ones({1});
  const auto replay = traced(
      [&](TensorList /*x*/) {
        return std::vector{captured, unsqueeze(captured, 0), tensor<float>({1}), wrap(1),
                           alias(wrap(1))};
      },
      {});
  for (int i = 0; i < 2; ++i) {
    for (const Tensor& output : replay({})) EXPECT_THAT(elements(add_(output, 1)), ElementsAre(2));
  }
}

TEST_P(Recording, AnOutputMayBeNoneOrAnInput) {
  const Tensor x = ones({1});
  const auto outputs = traced([](TensorList in) { return std::vector{Tensor(), in[0]}; }, x)(x);
  EXPECT_FALSE(outputs[0].defined());
  EXPECT_TRUE(outputs[1].is_same(x));
}

TEST_P(Recording, RandomOperatorsDrawAnew) {
  const auto function = [](TensorList x) { return dropout(x[0], 0.5, true) + randn({8}); };
  const auto replay = traced(function, ones({8}));
  manual_seed(3);
  const std::vector<Tensor> wanted{function(ones({8})), function(ones({8}))};
  manual_seed(3);
  expect_close({replay(ones({8}))[0], replay(ones({8}))[0]}, wanted);
}

TEST_P(Recording, ReadingAValueIsAnErrorAndLeavesNoStateBehind) {
  const ThreadState before = thread_state;
  Tensor escaped;
  const auto peeking = [&](TensorList x) {
    escaped = x[0] + 1;
    return x[0] * escaped.item();
  };
  EXPECT_ERROR(traced(peeking, ones({1})), "a traced tensor's elements cannot be read");
  EXPECT_EQ(thread_state.included, before.included);
  EXPECT_EQ(thread_state.excluded, before.excluded);
  EXPECT_EQ(thread_state.tracers, nullptr);
  EXPECT_EQ(thread_state.size_modes, nullptr);
  if (is_real()) {
    EXPECT_THAT(elements(escaped * 2), ElementsAre(4));
  }
}

TEST_P(Recording, RecordsWorkersThatHaveTheThreadState) {
  const auto function = [](TensorList x) {
    std::vector<Tensor> parts(4, x[0]);
    {
      std::vector<std::jthread> workers;
      workers.reserve(parts.size());
      for (Tensor& part : parts) {
        workers.emplace_back([&part, state = thread_state] {
          const UseThreadState same(state);
          for (int i = 0; i < 50; ++i) part = part + 1;
        });
      }
    }
    std::thread([&] {
      EXPECT_ERROR(relu(x[0]), "give this thread its state with UseThreadState");
    }).join();
    return parts;
  };
  const auto replay = traced(function, ones({1}));
  EXPECT_EQ(replay.graph().nodes().size(), 200);
  for (const Tensor& part : replay(full({1}, 2.0))) EXPECT_THAT(elements(part), ElementsAre(52));
}

TEST_P(Recording, KeepsTheLayoutThatAsStridedSaw) {
  const auto function = [](TensorList x) { return as_strided(x[0], {2}, {1}) * 1; };
  const auto replay = traced(function, t(counting({3, 2})));
  EXPECT_THAT(elements(replay(counting({2, 3}))[0]), ElementsAre(0, 3));
}

TEST_F(Trace, ValuesCanBeReadWithTheKeyOff) {
  const auto function = [](TensorList x) {
    Tensor y = x[0] + 1;
    const KeyScope off({}, Key::kTracer);
    EXPECT_EQ(sum(y).item().to_double(), 4);
    EXPECT_EQ(y.at(0).to_double(), 2);
    return y;
  };
  EXPECT_THAT(calls(trace(function, ones({2}))), ElementsAre("add.Tensor"));
}

TEST_F(Trace, KeepsNoIntermediateAlive) {
  constexpr int64_t kCount = 1 << 14;
  const Tensor x = zeros({kCount});
  const size_t before = memory_stats().in_use;
  const auto function = [&](TensorList in) {
    Tensor y = in[0];
    for (int i = 0; i < 20; ++i) y = y + 1;
    EXPECT_LT(memory_stats().in_use, before + (2 * kCount * sizeof(float)));
    return y;
  };
  EXPECT_EQ(trace(function, x).nodes().size(), 20);
}

TEST_F(Trace, RecordsListsAndChecksNumbersThatOperatorsReturn) {
  const Library library =
      Library("traced")
          .def("halves(Tensor self) -> Tensor[]")
          .def("first(Tensor self) -> float")
          .def("at_least_one(Tensor self) -> Tensor")
          .impl("halves", kCPU, [](const Tensor& x) { return std::vector{x * 0.5, x * -0.5}; })
          .impl("first", kCPU, [](const Tensor& x) { return x.at(0).to_double(); })
          .impl("at_least_one", kCPU,
                [](const Tensor& x) { return x.at(1).to_double() >= 1 ? x : ones({2}); });
  const auto call = [](const std::string& name, const Tensor& x) {
    return find_operator("traced::" + name)->call({x})[0];
  };
  const ir::Interpreter replay(trace(
      [&](TensorList x) {
        const Value halves = call("halves", x[0]);
        const Tensor scaled = halves.ref().tensors()[1] * call("first", x[0]).ref().real();
        return scaled + call("at_least_one", x[0]).tensor() + x[0];
      },
      tensor<float>({2, 4})));
  EXPECT_THAT(to_text(replay.graph()),
              HasSubstr("[%2: float32[2], %3: float32[2]] = traced::halves(%x0)"));
  EXPECT_THAT(elements(replay(tensor<float>({2, -6}))[0]), ElementsAre(1, 1));
  EXPECT_ERROR(replay(tensor<float>({3, 4})),
               "traced::first gave 3, but the graph holds only for 2");
}

TEST_F(Trace, AFakeConstantCannotMeetRealInputs) {
  const Tensor weight = to_fake(ones({2}));
  const ir::Interpreter replay(
      trace([&](TensorList x) { return x[0] * weight; }, ones({2}), {.kind = TraceKind::kFake}));
  EXPECT_ERROR(replay(ones({2})), "the constant \"c0\" has no real value");
  EXPECT_TRUE(replay(weight)[0].is_fake());
}

TEST_F(Trace, DrawsAGraphWithItsNamesAsText) {
  const ir::Graph graph =
      trace([](TensorList x) { return relu_(x[0]); }, ones({2}), {.names = {R"(a"\N&)"}});
  EXPECT_EQ(to_graphviz(graph), R"(digraph {
  node [shape=box, fontname=monospace];
  v0 [label="%a\"\\N&amp;: float32[2]\l", style=rounded];
  n0 [label="aten::relu_(%a\"\\N&amp;)\l%1: float32[2]\l"];
  v0 -> n0 [color=red];
  outputs [label="return %1\l", style=rounded];
  n0 -> outputs;
}
)");
}

TEST_P(Recording, RefusesOtherStridesWhereTheyDecideWhatAWriteReaches) {
  const std::function<Tensor(TensorList)> functions[] = {
      [](TensorList x) { return add_(reshape(x[0], {-1}), 1), sum(x[0]); },
      [](TensorList x) { return add_(contiguous(x[0]), 1), sum(x[0]); },
      [](TensorList x) {
        const Tensor y = x[0] * 2;
        return add_(flatten(y), 1), sum(y);
      }};
  const auto input = [](bool turned) { return turned ? t(counting({3, 2})) : counting({2, 3}); };
  for (const auto& function : functions) {
    for (const bool turned : {false, true}) {
      const auto replay = traced(function, input(turned));
      expect_close(replay(input(turned)), function(input(turned)));
      EXPECT_ERROR(replay(input(!turned)), "they decide what a write in the graph reaches");
    }
  }
}

TEST_P(Recording, GivesTheStridesThatTheFunctionWould) {
  const auto replay = traced([](TensorList x) { return x[0] * 2; }, ones({2, 3}));
  EXPECT_THAT(listed(replay(t(ones({3, 2})))[0].strides()), ElementsAre(1, 2));
}

TEST_P(Recording, RefusesToAccumulateOnACapturedLeaf) {
  const Tensor weight = set_requires_grad(ones({2}));
  const auto function = [&](TensorList x) { return backward(sum(x[0] * weight)), x[0]; };
  EXPECT_ERROR(traced(function, ones({2})), "use grad(), or make the leaf an input");
}

TEST_F(Trace, ARealWriteChangesAnInputsHistoryUnlessItIsIsolated) {
  const Tensor weight = set_requires_grad(ones({1}));
  const Tensor y = weight * 2;
  const auto tenfold = [](TensorList x) { return mul_(x[0], 10); };
  trace(tenfold, y, {.isolated = true});
  EXPECT_ERROR(trace([&](TensorList) { return mul_(y, 10); }, {}, {.isolated = true}),
               "cannot undo a write that changes the history of a captured tensor");
  trace(tenfold, y);
  EXPECT_THAT(elements(y), ElementsAre(20));
  EXPECT_THAT(elements(grad(y, weight)[0]), ElementsAre(20));
}

TEST_F(Trace, AFakeTraceInsideARealOneChangesNoTensor) {
  const Tensor state = ones({1});
  const auto outer = [&](TensorList x) {
    trace([&](TensorList y) { return add_(y[0], add_(state, 1)); }, x, {.kind = TraceKind::kFake});
    return x[0] + state;
  };
  const Tensor x = ones({1});
  const ir::Interpreter replay(trace(outer, x));
  EXPECT_THAT(calls(replay.graph()), testing::Contains("add.Tensor").Times(3));
  EXPECT_THAT(elements(replay(x)[0]), ElementsAre(2));
}

}  // namespace
}  // namespace opdock::test
