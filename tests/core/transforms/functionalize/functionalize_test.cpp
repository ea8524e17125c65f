#include <opdock/ir/aliases.hpp>

#include <support/tensors.hpp>

#include <random>

namespace opdock::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr TraceKind kKinds[] = {TraceKind::kFake, TraceKind::kSymbolic};

template <class Function>
Functionalized functionalized(Function function, TensorList inputs,
                              TraceKind kind = TraceKind::kFake) {
  Functionalized result(trace(function, inputs, {.kind = kind}));
  const ir::Aliases aliases(result.graph());
  for (size_t i = 0; i < result.graph().values().size(); ++i) {
    EXPECT_FALSE(aliases.is_written(static_cast<ir::ValueId>(i))) << to_text(result.graph());
  }
  return result;
}

std::vector<std::string> operators(const ir::Graph& graph) {
  std::vector<std::string> names;
  for (const ir::Node& node : graph.nodes()) names.emplace_back(node.op->name());
  return names;
}

TEST(Functionalize, ShowsAWriteToEveryViewOfItsBase) {
  const auto program = [](TensorList in) {
    const Tensor base = in[0] * 2;
    const Tensor column = select(base, 1, 0);
    add_(select(base, 0, 1), 10);
    return std::vector{column, base};
  };
  const Functionalized pure = functionalized(program, counting({2, 2}));
  EXPECT_THAT(operators(pure.graph()),
              ElementsAre("aten::mul.Tensor", "aten::select.int", "aten::add.Tensor",
                          "aten::select_scatter", "aten::select.int"));
  EXPECT_THAT(pure.updated_inputs(), IsEmpty());
  const std::vector<Tensor> results = pure.check(counting({2, 2}));
  EXPECT_THAT(elements(results[0]), ElementsAre(0, 14));
  EXPECT_THAT(elements(results[1]), ElementsAre(0, 2, 14, 16));
}

TEST(Functionalize, MakesWritesToInputsOutputs) {
  const auto program = [](TensorList in) { return sum(mul_(t(in[1]), in[0])); };
  const Tensor x = counting({2});
  const Tensor y = counting({2, 2});
  const Functionalized pure = functionalized(program, {x, y});
  EXPECT_THAT(pure.updated_inputs(), ElementsAre(1));
  const std::vector<Tensor> outputs = ir::Interpreter(pure.graph())({x, y});
  EXPECT_THAT(elements(outputs.at(1)), ElementsAre(0, 0, 2, 3));
  EXPECT_THAT(elements(y), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(elements(pure({x, y}).at(0)), ElementsAre(5));
  EXPECT_THAT(elements(y), ElementsAre(0, 0, 2, 3));
  EXPECT_ERROR(pure({select(y, 0, 0), y}), "shares memory");
  EXPECT_ERROR(pure(x), "takes 2 inputs");
}

TEST(Functionalize, MakesStateAnInputAndAnOutput) {
  const Tensor buffer = counting({4});
  const Tensor tail = slice(buffer, 0, 2);
  const Tensor steps = zeros({});
  const Functionalized pure = functionalized(
      [&](TensorList in) {
        add_(steps, 1);
        add_(tail, in[0]);
        return sum(buffer);
      },
      ones({2}));
  EXPECT_EQ(pure.state().size(), 2);
  EXPECT_THAT(pure.updated_inputs(), ElementsAre(1, 2));
  EXPECT_THAT(elements(pure(ones({2}))[0]), ElementsAre(8));
  EXPECT_THAT(elements(pure.check(ones({2}))[0]), ElementsAre(10));
  EXPECT_THAT(elements(buffer), ElementsAre(0, 1, 4, 5));
  EXPECT_THAT(elements(steps), ElementsAre(2));
}

TEST(Functionalize, SeesTheWritesThatBatchNormHides) {
  const Tensor mean = zeros({2});
  const Tensor variance = ones({2});
  ir::Graph graph;
  const ir::ValueId x = graph.add_input("x", ir::meta_of(counting({2, 2})));
  const Value none;
  const auto literal = [](ValueRef value) { return Value(value); };
  graph.add_output(
      graph
          .add_node(ops::aten::batch_norm, {x, none, none, graph.add_constant("mean", mean),
                                            graph.add_constant("variance", variance), literal(true),
                                            literal(0.5), literal(0.0), literal(false)})
          .results[0]);
  const Functionalized pure(graph);
  EXPECT_THAT(pure.updated_inputs(), ElementsAre(1, 2));
  EXPECT_THAT(elements(pure.check(counting({2, 2}))[0]), ElementsAre(-1, -1, 1, 1));
  EXPECT_THAT(elements(mean), ElementsAre(0.5, 1));
  EXPECT_THAT(elements(variance), ElementsAre(1.5, 1.5));
}

TEST(Functionalize, KeepsTheDtypeAndTheLayoutOfWhatIsWritten) {
  const Tensor gaps = slice(t(counting({4, 6})), 0, 1, 6, 2);
  const Functionalized pure = functionalized(
      [](TensorList in) {
        const Tensor half = to(in[0], kFloat16);
        const Tensor total = empty({4}, kFloat64);
        sum_out(total, add_(half, in[0]), 0);
        return std::vector{half, total, lt_(in[0], half)};
      },
      gaps);
  const std::vector<Tensor> results = pure.check(gaps);
  EXPECT_EQ(results[0].dtype(), kFloat16);
  EXPECT_THAT(elements(results[1]), ElementsAre(18, 54, 90, 126));
}

TEST(Functionalize, KeepsSymbolicSizesAndGuards) {
  const auto program = [](TensorList in) {
    const Tensor result = zeros({in[0].sym_size(0) + 1});
    if (in[0].sym_size(0) < 5) copy_(slice(result, 0, 1), in[0]);
    return result;
  };
  const Functionalized pure = functionalized(program, counting({3}), TraceKind::kSymbolic);
  EXPECT_THAT(elements(pure(ones({2}))[0]), ElementsAre(0, 1, 1));
  EXPECT_ERROR(pure(ones({5})), "requires s0 <= 4, but s0 is 5");
}

TEST(Functionalize, RefusesSizesAtWhichACopyWouldHaveBeenAView) {
  const auto program = [](TensorList in) { return add_(contiguous(t(in[0] * 1)), 1); };
  const auto with_base = [](TensorList in) {
    const Tensor base = in[0] * 1;
    add_(contiguous(t(base)), 1);
    return base;
  };
  EXPECT_THAT(elements(functionalized(program, counting({2, 3}), kKinds[1])(ones({2, 2}))[0]),
              ElementsAre(2, 2, 2, 2));
  EXPECT_ERROR(functionalized(with_base, counting({2, 3}), kKinds[1])(ones({1, 2})), "but s0 is 1");
}

TEST(Functionalize, ServesATrainingStep) {
  const auto step = [](TensorList in) {
    const Tensor loss = sum(in[0] * in[0]);
    const Tensor gradient = grad(loss, in[0])[0];
    const NoGrad off;
    sub_(in[0], gradient, 0.25);
    return detach(loss);
  };
  const Tensor weight = set_requires_grad(counting({3}));
  EXPECT_THAT(elements(functionalized(step, weight)(weight)[0]), ElementsAre(5));
  EXPECT_THAT(elements(weight), ElementsAre(0, 0.5, 1));
}

TEST(Functionalize, RefusesWritesThatItCannotExpress) {
  const auto outside = [](TensorList in) { return fill_(as_strided(in[0], {2}, {1}, 0), 1); };
  EXPECT_ERROR(functionalized(outside, slice(counting({4}), 0, 1)), "outside the elements");

  Library library("t");
  library.def("bump_(Tensor(a!) x) -> ()").impl("bump_", kFake, [](const Tensor&) {});
  const auto program = [](TensorList in) {
    TypedOperator<void(Tensor)>("t::bump_")(in[0]);
    return in[0] * 2;
  };
  const ir::Graph graph = trace(program, ones({1}), {.kind = TraceKind::kFake});
  EXPECT_ERROR(static_cast<void>(Functionalized(graph)), "has no pure form");
  library.impl("bump_", kComposite, [](const Tensor& x) { add_(x, 1); });
  EXPECT_THAT(elements(Functionalized(graph).check(ones({1}))[0]), ElementsAre(4));
}

TEST(FunctionalCheck, FindsOtherValuesStridesAndHiddenWrites) {
  const auto program = [](TensorList in) { return add_(exp(in[0]), randn({2, 2})); };
  const Functionalized pure = functionalized(program, ones({2, 2}));
  EXPECT_THAT(operators(pure.graph()), Contains("aten::randn"));
  EXPECT_EQ(pure.check(ones({2, 2})).size(), 1);
  const auto fault = [&](Tensor (*spoil)(const Tensor&)) {
    const Patch patch("add.Tensor", kCPU, [=](const Tensor& a, const Tensor& b, Scalar alpha) {
      return spoil(add_(clone(a), b, alpha));
    });
    return error_of([&] { pure.check(ones({2, 2})); });
  };
  EXPECT_THAT(fault([](const Tensor& r) { return r * 1.01; }),
              testing::HasSubstr("in output 0: element ["));
  EXPECT_THAT(fault([](const Tensor& r) { return t(contiguous(t(r))); }),
              testing::HasSubstr("its strides are [1, 2], and [2, 1] were"));
  EXPECT_THAT(fault([](const Tensor& r) { return slice(r, 0, 1); }),
              testing::HasSubstr("it is float32[1, 2], and float32[2, 2] was"));
  const Patch hidden("exp", kCPU, [](const Tensor& x) { return clone(exp_(x)); });
  EXPECT_ERROR(pure.check(ones({2, 2})), "wrote to input \"x0\", and its schema does not say so");
}

/// Takes views of its tensors, computes and writes, as the seed says. It returns every tensor.
std::vector<Tensor> random_program(unsigned seed, TensorList inputs) {
  std::mt19937 random(seed);
  const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
  std::vector<Tensor> all(inputs.begin(), inputs.end());
  for (int step = 0; step < 14; ++step) {
    const Tensor x = all[static_cast<size_t>(below(std::ssize(all)))];
    const Tensor y = all[static_cast<size_t>(below(std::ssize(all)))];
    const int64_t choice = x.dim() == 0 ? below(5) : below(14);
    const int64_t d = below(std::max<int64_t>(x.dim(), 1));
    all.push_back([&]() -> Tensor {
      switch (choice) {
        case 0:
          return add_(x, sum(y));
        case 1:
          return copy_(x, 3 - x);
        case 2:
          return unsqueeze(x, 0);
        case 3:
          return x + 1;
        case 4:
          return select(expand(unsqueeze(x, -1),
                               [&] {
                                 SymDims sizes(x.sym_sizes());
                                 sizes.push_back(2);
                                 return sizes;
                               }()),
                        -1, 1);
        case 5:
          return select(x, d, -1);
        case 6:
          return slice(x, d, 0, std::nullopt, 1 + below(2));
        case 7:
          return transpose(x, d, 0);
        case 8:
          return reshape(x, {-1});
        case 9:
          return squeeze(x);
        case 10:
          return x.dim() == 3 ? permute(x, {1, -1, 0}) : detach(x);
        case 11:
          return mul_out(x, x, wrap(2));
        case 12:
          return fill_(select(x, d, 0), step);
        default:
          return contiguous(x);
      }
    }());
  }
  return all;
}

TEST(Functionalize, AgreesWithRandomProgramsOfViewsAndWrites) {
  const auto inputs = [] {
    return std::vector{counting({2, 3, 4}), slice(t(counting({3, 7})), 0, 1, 7, 2)};
  };
  for (unsigned seed = 0; seed < 300; ++seed) {
    const auto program = [&](TensorList in) { return random_program(seed, in); };
    const Functionalized pure = functionalized(program, inputs(), kKinds[seed % 2]);
    const std::vector<Tensor> given = inputs();
    const std::vector<Tensor> wanted = program(inputs());
    const std::vector<Tensor> got = pure(given);
    ASSERT_EQ(error_of([&] { pure.check(inputs()); }), error_of([] {})) << seed;
    for (size_t i = 0; i < wanted.size(); ++i) {
      ASSERT_EQ(elements(got[i]), elements(wanted[i])) << seed << "\n" << to_text(pure.graph());
    }
    for (size_t i = 0; i < given.size(); ++i) {
      ASSERT_EQ(elements(given[i]), elements(wanted[i])) << seed;
    }
  }
}

TEST(Functionalize, GivesNodesInProportionToAChainOfViewsAndWrites) {
  constexpr size_t kSteps = 200;
  const auto program = [](TensorList in) {
    Tensor x = in[0];
    for (size_t i = 0; i < kSteps; ++i) x = add_(i % 2 == 0 ? t(x) : slice(x, 0), 1);
    return x;
  };
  const Functionalized pure = functionalized(program, counting({2, 3}), TraceKind::kFake);
  EXPECT_LT(pure.graph().nodes().size(), 20 * kSteps);
  EXPECT_EQ(elements(pure.check(counting({2, 3}))[0]), elements(program(counting({2, 3}))));
}

TEST(Functionalize, RefusesToGiveOtherGradients) {
  const std::function<void(const Tensor&)> bends[] = {[](const Tensor& y) {
                                                        const NoGrad off;
                                                        clamp_(y, 0, 3);
                                                      },
                                                      [](const Tensor& y) { mul_(detach(y), 2); },
                                                      [](const Tensor& y) { detach_(y); }};
  for (const auto& bend : bends) {
    const auto program = [&](TensorList in) {
      const Tensor y = in[0] * 2;
      bend(y);
      return y * in[0];
    };
    const Functionalized pure = functionalized(program, counting({3}), TraceKind::kFake);
    EXPECT_EQ(elements(pure(counting({3}))[0]), elements(program(counting({3}))));
    EXPECT_ERROR(pure(set_requires_grad(counting({3}))), "its pure form has other gradients");
  }
}

TEST(FunctionalCheck, AcceptsOtherStridesThanTheExamples) {
  const auto program = [](TensorList in) {
    const Tensor y = in[0] * 2;
    return add_(in[0], 1), y;
  };
  const Functionalized pure = functionalized(program, counting({2, 3}), TraceKind::kFake);
  EXPECT_THAT(listed(pure.check(t(counting({3, 2})))[0].strides()), ElementsAre(1, 2));
}

}  // namespace
}  // namespace opdock::test
