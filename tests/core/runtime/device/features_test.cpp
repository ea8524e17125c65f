// The dispatcher's features, with tensors on a device.
#include <support/function_mode.hpp>

#include "fixture.hpp"

namespace opdock::test {
namespace {

/// The device is not the default, so a tensor that is made in the wrong place shows.
class OnDevice : public testing::Test {
 protected:
  Tensor there(const Tensor& tensor) const { return transfer(tensor, device_); }

  UseBackends use_{sim({{"narrow", "true"}})};
  Device device_ = find_device("sim:1");
};

TEST_F(OnDevice, GradientsMatchTheHosts) {
  const auto gradient = [](const Tensor& given) {
    const Tensor x = set_requires_grad(given);
    const Tensor y = softmax(linear(x, x), 1) * 3;
    mul_(select(y, 0, 1), select(sum(x, {1}), 0, 0));
    return grad(sum(gelu(y) * slice(x, 1, 1)), {x})[0];
  };
  const Tensor x = counting({2, 3}) / 8;
  const Tensor actual = gradient(there(x));
  EXPECT_EQ(actual.device(), device_);
  EXPECT_EQ(compare(actual, gradient(x)).difference, "");
}

TEST_F(OnDevice, AGradientGoesBackToItsTensorsDevice) {
  const Tensor x = set_requires_grad(counting({3}));
  const Tensor scale = set_requires_grad(sum(counting({3})));
  const Tensor index = transfer(tensor<int64_t>({2, 2}), kHost);
  backward(sum(embedding(view(to(x, device_, kFloat32), {3, 1}), index) * scale));
  EXPECT_EQ(accumulated_grad(x).device(), kHost);
  EXPECT_THAT(elements(accumulated_grad(x)), ElementsAre(0, 0, 6));
  EXPECT_EQ(*accumulated_grad(scale).data<float>(), 4);
}

TEST_F(OnDevice, FakesKnowTheirDeviceAndTakeNoMemory) {
  const Tensor real = there(counting({4}));
  const size_t before = memory_stats(device_).in_use;
  const Tensor fake = softmax(to_fake(real), 0);
  EXPECT_EQ(fake.device(), device_);
  EXPECT_EQ(to(fake, kHost, kInt32).device(), kHost);
  EXPECT_ERROR(add(fake, to_fake(counting({4}))), "self is on sim:1 and other is on cpu");
  EXPECT_EQ(memory_stats(device_).in_use, before);
  const FakeMode mode;
  EXPECT_EQ(describe(zeros({int64_t{1} << 40}).device()), "sim:0");
}

TEST_F(OnDevice, ATraceReplaysOnItsInputsDevice) {
  const auto program = [](TensorList x) { return add_(relu(x[0]), ones({2})); };
  for (const TraceKind kind : {TraceKind::kReal, TraceKind::kFake, TraceKind::kSymbolic}) {
    const ir::Graph graph = trace(program, {zeros({2})}, {.kind = kind});
    for (const Device device : {device_, kHost}) {
      const Tensor x = transfer(counting({2}), device);
      for (const Tensor& result : {ir::Interpreter(graph)({x})[0], Functionalized(graph)({x})[0]}) {
        EXPECT_EQ(result.device(), device);
        EXPECT_THAT(elements(result), ElementsAre(1, 2));
      }
    }
  }
}

TEST_F(OnDevice, ATraceKeepsItsMovesBetweenDevices) {
  const auto program = [](TensorList x) {
    return to(x[0], default_device(), kFloat32) + ones({2});
  };
  const ir::Graph graph = trace(program, {counting({2})});
  EXPECT_THAT(ir::to_text(graph), HasSubstr("sim:0"));
  EXPECT_THAT(elements(ir::Interpreter(graph)({counting({2})})[0]), ElementsAre(1, 2));
}

TEST_F(OnDevice, AnIsolatedTraceUndoesItsWrites) {
  const Tensor x = there(counting({2}));
  trace([](TensorList given) { return add_(given[0], 1); }, {x}, {.isolated = true});
  EXPECT_THAT(elements(x), ElementsAre(0, 1));
}

TEST_F(OnDevice, AModeSeesTheCallAndNotItsPieces) {
  const Tensor x = t(there(counting({2, 2})));
  Names names;
  const UseMode use(names);
  gelu(x);
  EXPECT_THAT(names.seen, ElementsAre("aten::gelu"));
}

TEST_F(OnDevice, TheNanFinderReadsItsMemory) {
  const Tensor x = there(counting({2}));
  NanFinder finder;
  const UseMode use(finder);
  EXPECT_ERROR(div(x, x), "the first NaN comes from");
}

TEST_F(OnDevice, TheProfilerWaitsForEachKernel) {
  const Tensor x = there(counting({2}));
  const Tensor bad_index = there(tensor<int64_t>({7}));
  Profiler profiler;
  const UseWatcher watch(profiler);
  EXPECT_ERROR(gather(x, 0, bad_index), "(in work queued on sim:1)");
}

TEST_F(OnDevice, SupportsJudgesTheCallAsIfItWereThere) {
  const Backend& backend = *backend_of(device_);
  const Tensor x = t(counting({2, 2}));
  EXPECT_TRUE(supports(backend, ops::aten::gelu, {x}));
  EXPECT_TRUE(supports(backend, ops::aten::add_Tensor, {there(x), 1}));
  EXPECT_FALSE(supports(backend, ops::aten::gelu, {to(x, kFloat64)}));
  EXPECT_TRUE(supports(*Router::current().backends().back(), ops::aten::gelu, {there(x)}));
}

}  // namespace
}  // namespace opdock::test
