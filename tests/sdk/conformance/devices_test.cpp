// The operators' cases on a device, and on its limits.
#include <opdock/ops.hpp>

#include <gmock/gmock.h>

#include "direct_run.hpp"
#include "judge/allowance.hpp"
#include "run/buffer.hpp"

namespace opdock::conformance {
namespace {

using testing::HasSubstr;

TEST(Verdicts, TellWhoDidTheWork) {
  const Target sim = target_of("sim");
  EXPECT_EQ(run_one(sim, "aten::exp/float32/1/small").verdict, Verdict::kNative);
  EXPECT_EQ(run_one(sim, "aten::sigmoid/float32/1/small").verdict, Verdict::kDecomposed);
  const Target lacking = target_of("sim", {{"without", "aten::exp"}});
  EXPECT_EQ(run_one(lacking, "aten::exp/float32/1/small").verdict, Verdict::kUnsupported);
  EXPECT_EQ(run_one(lacking, "aten::sigmoid/float32/1/small").verdict, Verdict::kUnsupported);
}

TEST(Verdicts, AFaultInAPrimitiveFailsWhatIsMadeOfIt) {
  const Target target = wrapped(SIM_PLUGIN, {{"fault", "rounds-down"}, {"op", "aten::exp"}});
  EXPECT_THAT(
      run_one(target, "aten::sigmoid/float32/1/small").failure.cause,
      testing::AllOf(HasSubstr("aten::exp changed the rounding mode"), HasSubstr("it ran as ")));
}

TEST(Limits, PutACallBeyondThemAsUnsupported) {
  const Target narrow = target_of("sim", {{"narrow", "true"}});
  EXPECT_EQ(run_one(narrow, "aten::exp/float64/1/small").verdict, Verdict::kUnsupported);
  EXPECT_EQ(run_one(narrow, "aten::mul.Tensor/int64/1/sweep").verdict, Verdict::kNative);
  const Target small = target_of("sim", {{"max_buffer", "65536"}});
  EXPECT_EQ(run_one(small, "aten::exp/float32/1/long-A").verdict, Verdict::kUnsupported);
  EXPECT_EQ(run_one(small, "aten::exp/float32/1/small").verdict, Verdict::kNative);
}

TEST(Limits, AnOverflowOfANarrowedIntegerMustBeReported) {
  const char* id = "aten::mul.Tensor/int64/1/special";
  EXPECT_EQ(run_one(target_of("sim", {{"narrow", "true"}}), id).verdict, Verdict::kNative);
  EXPECT_THAT(
      run_one(wrapped(SIM_PLUGIN, {{"narrow", "true"}, {"fault", "lost-error"}}), id).failure.cause,
      HasSubstr("does not fit in int32"));
}

TEST(Limits, LoosenOnlyTheBoundsThatTheyBearOn) {
  const Operator* div = find_operator("aten::div.Tensor");
  const Operator* mul = find_operator("aten::mul.Tensor");
  const Operator* both[] = {div, mul};
  const DeviceInfo relaxed{.relaxed_division = true};
  EXPECT_EQ(Allowance::of(*div, {&div, 1}, {}).ulp, 0);
  EXPECT_EQ(Allowance::of(*div, {&div, 1}, relaxed).ulp, 1.5);
  EXPECT_EQ(Allowance::of(*mul, {&mul, 1}, relaxed).ulp, 0);
  EXPECT_EQ(Allowance::of(*find_operator("aten::hardswish"), both, {}).ulp, 2);
}

TEST(Buffers, ShowAStrayWriteOnADevice) {
  const Target sim = target_of("sim");
  const UseBackends use(sim.router());
  Buffer buffer({3}, kFloat32, {.strides = {1}}, Poison::kOutput, sim.device());
  buffer.send();
  fill_(make_view(buffer.tensor(), 1, 1, 3), 0);
  buffer.fetch();
  EXPECT_EQ(buffer.damage(true), "at offset 3 from its first element");
}

TEST(Devices, AreChosenByIndex) {
  EXPECT_EQ(Target({}, {.plugin = "sim", .device = 1}).device().index, 1);
  EXPECT_THROW(Target({}, {.plugin = "sim", .device = 2}), Error);
  EXPECT_THROW(Target({}, {.plugin = "reference", .device = 1}), Error);
}

}  // namespace
}  // namespace opdock::conformance
