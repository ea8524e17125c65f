// Gradients that no schema declares: those of custom functions and of a Library's operators.
#include <cmath>

#include "values.hpp"

namespace opdock::test {
namespace {

using testing::ElementsAre;
using Tensors = std::vector<Tensor>;
using Unary = TypedOperator<Tensor(const Tensor&)>;

CustomFunction cube() {
  return {"cube",
          [](ForwardContext& context, TensorList x) {
            context.saved = {x[0]};
            return Tensors{x[0] * x[0] * x[0]};
          },
          [](const BackwardContext& context, TensorList grads) {
            return Tensors{grads[0] * context.saved[0] * context.saved[0] * 3};
          }};
}

CustomFunction with_backward(const std::function<Tensors(TensorList)>& backward) {
  return {"odd", [](ForwardContext& /*context*/, TensorList x) { return Tensors{x[0] * 1}; },
          [=](const BackwardContext& /*context*/, TensorList grads) { return backward(grads); }};
}

TEST(CustomFunctions, GiveFirstAndSecondDerivatives) {
  const Tensor x = leaf({1, 2});
  const Tensor slope = grad(sum(cube()(x)[0]), x, {.create_graph = true})[0];
  EXPECT_THAT(elements(slope), ElementsAre(3, 12));
  EXPECT_THAT(slopes(slope, x), ElementsAre(6, 12));
}

TEST(CustomFunctions, RecordNothingWithGradientsOffOrOnConstants) {
  EXPECT_FALSE(requires_grad(cube()(constant({1}))[0]));
  const Tensor x = leaf({1});
  const NoGrad off;
  EXPECT_FALSE(requires_grad(cube()(x)[0]));
}

TEST(CustomFunctions, GetZerosForUnusedOutputsAndNoneForConstants) {
  const CustomFunction split{"split",
                             [](ForwardContext& context, TensorList x) {
                               context.state = 7;
                               context.constants = {x[0] * 0};
                               return Tensors{x[0] * 2, x[0] * 3, context.constants[0]};
                             },
                             [](const BackwardContext& context, TensorList grads) {
                               EXPECT_THAT(context.wanted, ElementsAre(true, false, false));
                               EXPECT_THAT(elements(grads[0]), ElementsAre(0));
                               EXPECT_FALSE(grads[2].defined());
                               return Tensors{grads[1] * std::any_cast<int>(context.state), {}, {}};
                             }};
  const Tensor x = leaf({1});
  const Tensors outputs = split({x, leaf({1}), Tensor()});
  EXPECT_FALSE(requires_grad(outputs[2]));
  EXPECT_THAT(slopes(outputs[1], x), ElementsAre(7));
}

TEST(CustomFunctions, MayReturnTheirInput) {
  const CustomFunction reverse{
      "reverse", [](ForwardContext& /*context*/, TensorList x) { return Tensors{x[0]}; },
      [](const BackwardContext& /*context*/, TensorList grads) { return Tensors{neg(grads[0])}; }};
  const Tensor x = leaf({1});
  const Tensor y = reverse(x)[0];
  EXPECT_THAT(slopes(y * 3 + x, x), ElementsAre(-2));
  EXPECT_TRUE(is_leaf(x));
  EXPECT_ERROR(mul_(y, 2), "returned an alias");
}

TEST(CustomFunctions, MustReturnWhatTheyWrite) {
  const auto doubling = [](bool returns_it) {
    return CustomFunction{
        "double_",
        [=](ForwardContext& /*context*/, TensorList x) {
          mul_(x[0], 2);
          return Tensors{returns_it ? x[0] : clone(x[0])};
        },
        [](const BackwardContext& /*context*/, TensorList grads) { return Tensors{grads[0] * 2}; }};
  };
  const Tensor x = leaf({1, 1});
  const Tensor base = x * 1;
  doubling(true)(select(base, 0, 1));
  EXPECT_THAT(slopes(base, x), ElementsAre(1, 2));
  EXPECT_ERROR(doubling(false)(x * 1), "double_: forward wrote to input 0");
  EXPECT_ERROR(doubling(true)(x), "cannot write to a leaf");
}

TEST(CustomFunctions, HaveTheirSavedTensorsAndTheirGradientsChecked) {
  const Tensor x = leaf({1, 2});
  const Tensor y = x * 1;
  const Tensor z = cube()(y)[0];
  add_(y, 1);
  EXPECT_ERROR(slopes(z, x), "the gradient of cube: it needs saved tensor 0, which was changed");
  EXPECT_ERROR(slopes(with_backward([](TensorList) { return Tensors(2); })(x)[0], x),
               "gave 2 gradients for 1 inputs");
  EXPECT_ERROR(slopes(with_backward([](TensorList) { return Tensors{ones({3})}; })(x)[0], x),
               "it gave a vector of 3 for an input that is a vector of 2");
}

TEST(CustomFunctions, RefuseASecondDerivativeThroughAnIntermediate) {
  const CustomFunction square{"square",
                              [](ForwardContext& context, TensorList x) {
                                context.saved = {x[0] * 2};
                                return Tensors{x[0] * x[0]};
                              },
                              [](const BackwardContext& context, TensorList grads) {
                                return Tensors{grads[0] * context.saved[0]};
                              }};
  const Tensor x = leaf({3});
  const Tensor slope = grad(square(x)[0], x, {.create_graph = true})[0];
  EXPECT_THAT(elements(slope), ElementsAre(6));
  EXPECT_ERROR(slopes(slope, x), "neither an input nor an output");
}

TEST(CustomFunctions, CanRunBackwardInsideBackward) {
  const CustomFunction checkpoint{"checkpoint",
                                  [](ForwardContext& context, TensorList x) {
                                    context.saved = {x[0]};
                                    return Tensors{x[0] * x[0]};
                                  },
                                  [](const BackwardContext& context, TensorList grads) {
                                    const EnableGrad again;
                                    const Tensor x = set_requires_grad(detach(context.saved[0]));
                                    return grad(x * x, x, {.grad_outputs = {grads[0]}});
                                  }};
  const Tensor x = leaf({1, 2});
  EXPECT_THAT(slopes(checkpoint(checkpoint(x))[0], x), ElementsAre(4, 32));
}

TEST(LibraryGradients, ComeFromACompositeOrFromAKernelAtAutograd) {
  Library library =
      Library("grads").def("f(Tensor x) -> Tensor").impl("f", kCPU, [](const Tensor& x) {
        return x * x;
      });
  const Unary f("grads::f");
  const Tensor x = leaf({3});
  EXPECT_ERROR(slopes(f(x), x), "the gradient of grads::f: it has no derivative");
  {
    const Library composite =
        Library("grads").impl("f", kComposite, [](const Tensor& y) { return y * y; });
    EXPECT_THAT(slopes(f(x), x), ElementsAre(6));
  }
  const CustomFunction steep{
      "f", [&](ForwardContext& /*context*/, TensorList y) { return Tensors{f(y[0])}; },
      [](const BackwardContext& /*context*/, TensorList grads) { return Tensors{grads[0] * 9}; }};
  library.impl("f", kAutograd, [&](const Tensor& y) { return steep(y)[0]; });
  EXPECT_THAT(elements(f(x)), ElementsAre(9));
  EXPECT_THAT(slopes(f(x), x), ElementsAre(9));
}

TEST(LibraryGradients, OfAWholeCompositeRunItsDecompositionAgain) {
  const Library library =
      Library("grads")
          .def("g(Tensor x, Tensor y) -> Tensor")
          .impl("g", kComposite, [](const Tensor& x, const Tensor& y) { return x * x * y; })
          .def("noisy(Tensor x) -> Tensor")
          .impl("noisy", kComposite, [](const Tensor& x) { return x * rand(x.sym_sizes()); });
  const Patch whole(
      {{"grads::g", kAutogradCPU, kAutograd}, {"grads::noisy", kAutogradCPU, kAutograd}});
  const Tensor x = leaf({2});
  Calls calls;
  const Tensor y = find_operator("grads::g")->call({x, x})[0].tensor();
  EXPECT_EQ(calls.take(), "g ");
  const Tensor slope = grad(y, x, {.create_graph = true})[0];
  EXPECT_THAT(elements(slope), ElementsAre(12));
  EXPECT_THAT(slopes(slope, x), ElementsAre(12));
  EXPECT_ERROR(slopes(Unary("grads::noisy")(x), x), "draws random numbers");
}

TEST(CustomFunctions, GiveConstantAliasesUnderNoGrad) {
  const CustomFunction same{
      "same", [](ForwardContext& /*context*/, TensorList x) { return Tensors{x[0], alias(x[0])}; },
      [](const BackwardContext& /*context*/, TensorList grads) { return Tensors{grads[0]}; }};
  const Tensor y = leaf({1, 2}) * 1;
  const Tensors outputs = [&] {
    const NoGrad off;
    return same(y);
  }();
  for (const Tensor& output : outputs) {
    EXPECT_FALSE(requires_grad(output));
    EXPECT_ERROR(mul_(output, 3), "a view that was made under NoGrad");
  }
}

TEST(CustomFunctions, KeepTheHistoryOfASavedCapture) {
  const Tensor weight = leaf({5});
  const CustomFunction scale{"scale",
                             [&](ForwardContext& context, TensorList x) {
                               context.saved = {weight};
                               return Tensors{x[0] * weight};
                             },
                             [](const BackwardContext& context, TensorList grads) {
                               return Tensors{grads[0] * context.saved[0]};
                             }};
  const Tensor x = leaf({3});
  EXPECT_THAT(slopes(grad(scale(x)[0], x, {.create_graph = true})[0], weight), ElementsAre(1));
}

}  // namespace
}  // namespace opdock::test
