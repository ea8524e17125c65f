// Where tensors are made, and how they move.
#include <sstream>

#include "fixture.hpp"

namespace opdock::test {
namespace {

TEST(Placement, FactoriesUseTheFirstBackendsDevice) {
  const UseBackends use(sim({{"device", "1"}}));
  for (const Tensor& made : {zeros({2}), arange(3), rand({2}), tensor<float>({1})}) {
    EXPECT_EQ(describe(made.device()), "sim:1");
  }
  EXPECT_EQ(describe(ones({2}, kFloat32, std::nullopt, find_device("SIM:0")).device()), "sim:0");
  EXPECT_EQ(zeros_like(counting({2})).device(), kHost);
  EXPECT_EQ(exp(sum(counting({2}))).device(), kHost);
  const UseDevice on_host(kHost);
  EXPECT_EQ(zeros({2}).device(), kHost);
}

TEST(Placement, AnUnknownDeviceIsAnError) {
  const UseBackends use(sim());
  EXPECT_ERROR(find_device("sim:2"), "unknown device \"sim:2\"; the choices are cpu, sim:0, sim:1");
  Device missing = default_device();
  missing.index = 2;
  EXPECT_ERROR(to(counting({1}), missing, kFloat32), "\"sim\" has no device 2");
  EXPECT_ERROR(Stream{kHost}, "the host has no streams");
}

TEST(Placement, ToMovesAndConverts) {
  for (const char* peers : {"true", "false"}) {
    const UseBackends use(sim({{"peer_copies", peers}}));
    const Tensor first = to(t(counting({2, 2})), default_device(), kInt32);
    EXPECT_TRUE(to(first, first.device(), kInt32).is_same(first));
    const Tensor second = to(first + 1, find_device("sim:1"), kFloat64);
    const Tensor back = to(second, kHost, kFloat32);
    EXPECT_EQ(describe(second.device()), "sim:1");
    EXPECT_THAT(std::vector(back.data<float>(), back.data<float>() + 4), ElementsAre(1, 2, 3, 4));
    EXPECT_THAT(listed(back.strides()), ElementsAre(1, 2));
  }
}

TEST(Placement, OneElementChangesDtypeOnItsDevice) {
  const UseBackends use(sim({{"narrow", "true"}}));
  const Tensor one = full({1}, 2.5);
  EXPECT_THAT(elements(to(one, kInt64)), ElementsAre(2));
  EXPECT_THAT(elements(copy_(empty({2}, kInt32), one)), ElementsAre(2, 2));
  EXPECT_THAT(elements(to(one, kHost, kFloat64)), ElementsAre(2.5));
  EXPECT_THAT(elements(add(arange(1), one)), ElementsAre(2.5));
}

TEST(Placement, ACopyAcrossDevicesKeepsTheGaps) {
  for (const char* narrow : {"false", "true"}) {
    const UseBackends use(sim({{"narrow", narrow}}));
    const std::vector<Device> all{kHost, find_device("sim:0"), find_device("sim:1")};
    for (const Device to : all) {
      for (const Device from : all) {
        const Tensor target = transfer(counting({2, 3}), to);
        copy_(slice(target, 1, 0, 3, 2), transfer(tensor<int64_t>({8, 9}), from));
        EXPECT_THAT(elements(target), ElementsAre(8, 1, 9, 8, 4, 9));
        copy_(target, t(transfer(counting({3, 2}), from)));
        EXPECT_THAT(elements(target), ElementsAre(0, 2, 4, 1, 3, 5));
      }
    }
  }
}

TEST(Placement, AThinViewMovesWithoutItsGaps) {
  for (const char* narrow : {"false", "true"}) {
    const UseBackends use(sim({{"narrow", narrow}}));
    const Tensor column = select(uploaded(counting({2, 10000})), 1, 3);
    const Tensor moved = to(column, find_device("sim:1"), kInt32);
    EXPECT_THAT(elements(moved), ElementsAre(3, 10003));
    EXPECT_LT(memory_stats(moved.device()).cached, 1000);
  }
}

TEST(Placement, OnlyHostScalarsAndIndicesMix) {
  const UseBackends use(sim());
  const Tensor x = uploaded(counting({3}));
  const Tensor scalar = sum(counting({3}));
  const Tensor index = transfer(tensor<int32_t>({2, 0}), kHost);
  EXPECT_THAT(elements(sub(scalar, x)), ElementsAre(3, 2, 1));
  EXPECT_THAT(elements(gather(x, 0, index)), ElementsAre(2, 0));
  EXPECT_THAT(elements(embedding(view(x, {3, 1}), index)), ElementsAre(2, 0));
  EXPECT_ERROR(add(counting({3}), x), "aten::add.Tensor: self is on cpu and other is on sim:0");
  EXPECT_ERROR(add_(scalar, sum(x)), "self is on cpu and other is on sim:0");
  EXPECT_ERROR(opdock::index(x, {transfer(index, find_device("sim:1"))}), "indices is on sim:1");
  EXPECT_ERROR(gather(counting({3}), 0, uploaded(index)), "self is on cpu and index is on sim:0");
  EXPECT_ERROR(mul(x, transfer(scalar, find_device("sim:1"))), "other is on sim:1");
}

TEST(Placement, ElementsAreReadButHaveNoAddress) {
  const UseBackends use(sim());
  const Tensor x = uploaded(counting({2, 2})) + 1;
  EXPECT_EQ(t(x).at({0, 1}).to_double(), 3);
  EXPECT_EQ(sum(x).item().to_double(), 10);
  EXPECT_EQ((std::ostringstream() << x).str(), "float32[2, 2] on sim:0 {1, 2, 3, 4}");
  EXPECT_ERROR(x.data(), "is on sim:0, whose memory has no address");
  EXPECT_ERROR(to_dlpack(x), "is on sim:0");
}

TEST(Placement, EmptyTensorsMoveAndCompute) {
  const UseBackends use(sim({{"narrow", "true"}}));
  const Tensor none = uploaded(counting({0, 3}));
  EXPECT_THAT(elements(sum(none, {0})), ElementsAre(0, 0, 0));
  EXPECT_EQ(to(none, kHost, kInt64).numel(), 0);
}

TEST(Placement, AWriteThatOverlapsItsInputIsRight) {
  const UseBackends use(sim());
  const Tensor x = uploaded(counting({4}));
  add_(slice(x, 0, 1), slice(x, 0, 0, 3));
  EXPECT_THAT(elements(x), ElementsAre(0, 1, 3, 5));
}

}  // namespace
}  // namespace opdock::test
