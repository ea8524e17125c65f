#include <opdock/device.hpp>

#include <support/tensors.hpp>

namespace opdock::test {
namespace {

using testing::ElementsAre;

Config toy(bool full) {
  return {.backends = {{.plugin = TOY_PLUGIN, .options = {{"full", full ? "1" : "0"}}}},
          .fallback = FallbackPolicy::kError};
}

TEST(DeviceLayer, FourFunctionsMakeADevice) {
  const UseBackends use(toy(false));
  const Tensor x = neg(transfer(counting({3}), default_device()));
  EXPECT_EQ(describe(x.device()), "toy:0");
  EXPECT_THAT(elements(x), ElementsAre(0, -1, -2));
  EXPECT_ERROR(empty({1 << 20}), "memory");
}

TEST(DeviceLayer, TheDriverDescribesItsDevices) {
  const UseBackends use(toy(true));
  EXPECT_EQ(describe(default_device()), "toy:1");
  EXPECT_EQ(info_of(default_device()).name, "second");
  EXPECT_EQ(info_of(find_device("toy:0")).max_rank, 5U);
}

TEST(DeviceLayer, StreamsEventsAndPeersReachTheDriver) {
  const UseBackends use(toy(true));
  const Tensor x = transfer(counting({3}), default_device());
  const Stream stream(default_device());
  const Event event = Stream::current(default_device()).record();
  stream.wait(event);
  event.synchronize();
  EXPECT_TRUE(event.is_done());
  const UseStream on(stream);
  EXPECT_THAT(elements(transfer(slice(neg(x), 0, 1, 3), find_device("toy:0"))),
              ElementsAre(-1, -2));
}

TEST(DeviceLayer, ALateErrorNamesItsOperator) {
  const UseBackends use(toy(true));
  exp(transfer(counting({3}), default_device()));
  EXPECT_ERROR(synchronize(default_device()), "aten::exp: device 1 is too hot");
  EXPECT_NO_THROW(synchronize(default_device()));
}

TEST(DeviceLayer, PreparedStateOutlivesQueuedWork) {
  const UseBackends use(toy(true));
  EXPECT_THAT(elements(log(log(transfer(counting({1}), default_device())))), ElementsAre(0));
}

TEST(DeviceLayer, OnlyAKernelThatAsksGetsHostNumbers) {
  const UseBackends use(toy(false));
  const Tensor x = transfer(counting({1}), default_device());
  EXPECT_THAT(elements(x * 2.5), ElementsAre(2.5));
  EXPECT_THAT(elements(x / 2.5), ElementsAre(-1));
}

}  // namespace
}  // namespace opdock::test
