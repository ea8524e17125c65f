// What a program sees of each option.
#include "fixture.hpp"

namespace opdock::test {
namespace {

using testing::ElementsAre;

Tensor uploaded(const Tensor& tensor) { return transfer(tensor, default_device()); }

TEST(SimOptions, BadValuesAreRefused) {
  EXPECT_ERROR(Router::get(on_sim({{"narrow", "1"}})), "narrow is \"1\"; give true or false");
  EXPECT_ERROR(Router::get(on_sim({{"memory", "4GB"}})), "memory is \"4GB\"; give a whole number");
  EXPECT_ERROR(Router::get(on_sim({{"device", "2"}})), "from 0 to 1");
  EXPECT_ERROR(Router::get(on_sim({{"alignment", "24"}})), "give a power of two");
  EXPECT_ERROR(Router::get(on_sim({{"streams", "false"}, {"lazy", "true"}})), "needs streams");
  EXPECT_ERROR(Router::get(on_sim({{"without", "aten::exp, erf"}})), "the full names");
}

TEST(SimOptions, ItHasThePrimitivesAndNoOtherKernel) {
  const Backend& sim = *Router::get(on_sim()).backends()[0];
  EXPECT_THAT(sim.refused, testing::IsEmpty());
  for (const Operator* op : all_operators()) {
    if (op->schema().variant_of != nullptr) continue;
    EXPECT_EQ(sim.kernel(*op) != nullptr, op->schema().kind == OpKind::kPrimitive) << op->name();
  }
}

TEST(SimOptions, AKernelThatIsLeftOutFallsBack) {
  const UseBackends use(on_sim({{"without", "aten::sin, aten::exp"}}));
  const Tensor x = uploaded(counting({1}));
  EXPECT_ERROR(exp(x), "aten::exp");
  EXPECT_THAT(elements(cos(x)), ElementsAre(1));
}

TEST(SimOptions, MemoryIsLimitedOnEachDevice) {
  const UseBackends use(on_sim({{"memory", "1000000"}}));
  const Tensor first = empty({150000});
  EXPECT_ERROR(empty({150000}), "of its 1000000 bytes free");
  const UseDevice other(find_device("sim:1"));
  EXPECT_NO_THROW(empty({150000}));
}

TEST(SimOptions, TheChosenKernelFailsLateAndOnce) {
  const UseBackends use(on_sim({{"fail_kernel", "2"}}));
  const Tensor x = uploaded(counting({1}));
  sin(x);
  cos(x);
  const Tensor third = exp(x);
  EXPECT_ERROR(synchronize(x.device()), "aten::cos: the kernel failed, as fail_kernel asks");
  EXPECT_THAT(elements(third), ElementsAre(1));
}

TEST(SimOptions, ANarrowInt64OverflowsLateWhereInt32Wraps) {
  const UseBackends use(on_sim({{"narrow", "true"}}));
  const Tensor wraps = full({1}, 1 << 16, kInt32);
  EXPECT_THAT(elements(wraps * wraps), ElementsAre(0));
  const Tensor wide = full({1}, 1 << 16, kInt64);
  mul(wide, wide);
  EXPECT_ERROR(synchronize(wide.device()), "the result 4294967296 does not fit");
}

TEST(SimOptions, ArithmeticFlushesSubnormalsButCopiesDoNot) {
  const UseBackends use(on_sim({{"flush_to_zero", "true"}}));
  const Tensor x = full({1}, 0x1p-130);
  EXPECT_THAT(elements(clone(x)), ElementsAre(0x1p-130));
  EXPECT_THAT(elements(x * 1024), ElementsAre(0));
  EXPECT_THAT(elements(full({1}, 0x1p-120) * 0x1p-10), ElementsAre(0));
}

TEST(SimOptions, RelaxedDivisionIsOffByAnUlp) {
  const UseBackends use(on_sim({{"relaxed_division", "true"}}));
  EXPECT_THAT(elements(full({1}, 3.0) / full({1}, 3.0)), ElementsAre(1 - 0x1p-24));
}

}  // namespace
}  // namespace opdock::test
