#include <support/function_mode.hpp>

#include <random>

#include "few.hpp"

namespace opdock::test {
namespace {

namespace aten = ops::aten;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(Supports, JudgesDtypesAfterPromotionAndCountsCasts) {
  const Tensor x = ones({2});
  const Tensor wide = ones({2}, kFloat64);
  EXPECT_TRUE(supports(few(), aten::mul_Tensor, {x, 2.5}));
  EXPECT_TRUE(supports(few(), aten::mul_Tensor, {x, ones({}, kFloat64)}));
  EXPECT_FALSE(supports(few(), aten::mul_Tensor, {x, wide}));
  EXPECT_FALSE(supports(few(), aten::mul_Tensor, {x, ones({2}, kInt64)}));
  EXPECT_FALSE(supports(few(), aten::exp, {x}));
}

TEST(Supports, AsksTheKernelsPredicate) {
  const Tensor x = counting({8});
  EXPECT_TRUE(supports(few(), aten::add_Tensor, {x, x}));
  EXPECT_FALSE(supports(few(), aten::add_Tensor, {x, x, 2}));
  EXPECT_TRUE(supports(few(), aten::relu, {slice(x, 0, 4)}));
  EXPECT_FALSE(supports(few(), aten::relu, {slice(x, 0, 1)}));
  const ExternalMemory shifted{x.mutable_data<float>() + 1, 8};
  EXPECT_FALSE(supports(few(), aten::relu, {from_memory(shifted, {2}, {1}, 0, kFloat32)}));
  x.freeze();
  EXPECT_TRUE(supports(few(), aten::relu, {slice(x, 0, 1)}));
}

TEST(Supports, ViewsAndEmptyResultsNeedNoKernelAndCompositesNeedTheirPieces) {
  const Tensor wide = ones({2, 2}, kFloat64);
  EXPECT_TRUE(supports(few(), aten::t, {wide}));
  EXPECT_TRUE(supports(few(), aten::exp, {ones({0})}));
  EXPECT_TRUE(supports(few(), aten::clone, {ones({2})}));
  EXPECT_FALSE(supports(few(), aten::clone, {wide}));
  EXPECT_TRUE(supports(few(), aten::matmul, {ones({1, 2, 2}), ones({1, 2, 2})}));
  EXPECT_TRUE(supports(few(), aten::matmul, {ones({2, 2}), ones({2, 2})}));
  EXPECT_FALSE(supports(few(), aten::matmul, {ones({3, 3}), ones({3, 3})}));
}

TEST(Supports, ThrowsWhatTheCallWould) {
  EXPECT_ERROR(supports(few(), aten::mm, {ones({2, 3}), ones({4, 5})}), "inner sizes must match");
  EXPECT_ERROR(supports(few(), aten::mm, {ones({2, 3})}), "aten::mm: mat2 is missing");
}

TEST(Supports, LeavesNoMark) {
  manual_seed(1);
  const std::vector<double> expected = elements(rand({3}));
  manual_seed(1);
  const Tensor x = counting({2});
  const Warnings warnings;
  Names names;
  Profiler profiler;
  {
    const UseBackends backends(few_config(FallbackPolicy::kWarn));
    const UseMode use(names);
    const UseWatcher watch(profiler);
    EXPECT_TRUE(supports(few(), aten::mul__Tensor, {x, 3}));
    EXPECT_FALSE(supports(few(), aten::exp_, {x}));
    EXPECT_TRUE(supports(load_backend({"reference"}), aten::randn, {3}));
    EXPECT_THAT(Router::current().fallbacks(), IsEmpty());
  }
  EXPECT_THAT(elements(x), ElementsAre(0, 1));
  EXPECT_EQ(x.version(), 0);
  EXPECT_THAT(names.seen, IsEmpty());
  EXPECT_THAT(profiler.events(), IsEmpty());
  EXPECT_THAT(warnings.all(), IsEmpty());
  EXPECT_EQ(elements(rand({3})), expected);
}

TEST(Supports, ACppKernelCountsAndDoesNotRun) {
  const Tensor x = ones({2});
  int runs = 0;
  const Library library = Library("aten").impl("exp", backend_key("few"), [&](const Tensor& self) {
    ++runs;
    return self;
  });
  EXPECT_TRUE(supports(few(), aten::exp, {x}));
  const Library outer = Library("supports_test")
                            .def("grown(Tensor x, int alpha) -> Tensor")
                            .impl("grown", kComposite, [](const Tensor& self, int64_t alpha) {
                              return add(exp(self), self, alpha);
                            });
  EXPECT_TRUE(supports(few(), *find_operator("supports_test::grown"), {x, 1}));
  EXPECT_FALSE(supports(few(), *find_operator("supports_test::grown"), {x, 2}));
  EXPECT_FALSE(supports(few(), aten::cos, {x}));
  EXPECT_EQ(runs, 0);
}

TEST(Supports, AgreesWithRoutingOnRandomCallsRealOrFake) {
  std::mt19937 random(7);
  const auto pick = [&](int64_t count) { return static_cast<int64_t>(random() % count); };
  const auto operand = [&](int64_t size) {
    const DType dtypes[] = {kFloat32, kFloat32, kFloat32, kFloat16, kInt64};
    const Tensor base = ones({2, size, size + 4}, dtypes[pick(5)]);
    const int64_t start = pick(5);
    const Tensor square = slice(base, 2, start, start + size);
    return pick(2) == 0 ? transpose(square, 1, 2) : square;
  };
  const Operator* operators[] = {&aten::relu,        &aten::sigmoid,    &aten::silu,
                                 &aten::clone,       &aten::add_Tensor, &aten::add__Tensor,
                                 &aten::mul__Tensor, &aten::bmm,        &aten::matmul};
  int supported = 0;
  for (int i = 0; i < 500; ++i) {
    const size_t which = pick(std::size(operators));
    const Operator& op = *operators[which];
    const int64_t size = pick(4);
    const Tensor first = operand(size);
    const Tensor second = pick(4) == 0 ? transpose(first, 1, 2) : operand(size);
    const ValueRef both[] = {first, second};
    const ListRef<ValueRef> args(both, which < 4 ? 1 : 2);
    const std::string outcome = error_of([&] {
      const UseBackends use(few_config(FallbackPolicy::kError));
      op.call(args);
    });
    const bool ran = outcome == "(no error)";
    if (!ran && outcome.find("would fall back") == std::string::npos) continue;
    supported += ran ? 1 : 0;
    EXPECT_EQ(supports(few(), op, args), ran) << outcome;
    FakeConverter convert;
    EXPECT_EQ(supports(few(), op, MappedArguments(args, std::ref(convert))), ran) << outcome;
  }
  EXPECT_GT(supported, 100);
}

TEST(Supports, RunsAUsersDecompositionOnlyOnFakes) {
  const Tensor count = tensor({41.0F});
  const Library library =
      Library("asked")
          .def("counts(Tensor x) -> Tensor")
          .impl("counts", kComposite, [&](const Tensor& x) { return x * add_(count, count); })
          .def("lacking(Tensor x) -> Tensor")
          .impl("lacking", kComposite, [](const Tensor& x) { return exp(x); })
          .def("reads(Tensor x) -> Tensor")
          .impl("reads", kComposite, [](const Tensor& x) { return view(x, {x.item().to_int()}); });
  EXPECT_TRUE(supports(few(), *find_operator("asked::counts"), {ones({2})}));
  EXPECT_THAT(elements(count), testing::ElementsAre(41));
  EXPECT_EQ(count.version(), 0);
  EXPECT_FALSE(supports(few(), *find_operator("asked::lacking"), {ones({2})}));
  EXPECT_FALSE(supports(few(), *find_operator("asked::reads"), {ones({1})}));
}

TEST(Supports, CountsNoFallbackOfALibrary) {
  const Library library = Library("aten").fallback(backend_key("few"), &redispatch);
  EXPECT_FALSE(supports(few(), ops::aten::exp, {ones({2})}));
}

}  // namespace
}  // namespace opdock::test
