#include <support/tensors.hpp>

namespace opdock::test {
namespace {

using testing::ElementsAre;

struct Foreign {
  float data[7] = {0, 1, 2, 3, 4, 5, 6};
  int64_t sizes[2] = {2, 3};
  int deletions = 0;
  DLManagedTensorVersioned managed{
      {DLPACK_MAJOR_VERSION, 0},
      this,
      [](DLManagedTensorVersioned* self) { ++static_cast<Foreign*>(self->manager_ctx)->deletions; },
      0,
      {data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, sizes, nullptr, sizeof(float)}};
};

TEST(DLPack, ARoundTripSharesMemoryAndKeepsStrides) {
  const Tensor view = make_view(counting({4, 4}), {2, 2}, {1, 8}, 1);
  const Tensor back = from_dlpack(to_dlpack(view));
  EXPECT_EQ(back.data(), view.data());
  EXPECT_THAT(elements(back), ElementsAre(1, 9, 2, 10));
}

TEST(DLPack, AnExportKeepsItsTensorAlive) {
  DLManagedTensorVersioned* managed = to_dlpack(counting({3}));
  const Tensor reuses_freed_memory = tensor<float>({9, 9, 9});
  EXPECT_EQ(static_cast<float*>(managed->dl_tensor.data)[2], 2);
  managed->deleter(managed);
}

TEST(DLPack, ImportsAnOffsetAndNoStridesAndDeletesOnce) {
  Foreign foreign;
  {
    const Tensor t = from_dlpack(&foreign.managed);
    EXPECT_THAT(elements(t), ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_FALSE(t.is_constant());
    EXPECT_EQ(foreign.deletions, 0);
  }
  EXPECT_EQ(foreign.deletions, 1);
}

TEST(DLPack, ReadOnlyHoldsBothWays) {
  const Tensor frozen = counting({2});
  frozen.freeze();
  const Tensor back = from_dlpack(to_dlpack(frozen));
  EXPECT_FALSE(back.is_constant());
  EXPECT_ERROR(relu_(back), "read-only");
}

TEST(DLPack, ARefusedTensorStaysTheCallers) {
  int64_t backwards[2] = {3, -1};
  const auto refusal = [](auto&& change) {
    Foreign foreign;
    change(foreign.managed, foreign.managed.dl_tensor);
    std::string message = error_of([&] { from_dlpack(&foreign.managed); });
    EXPECT_EQ(foreign.deletions, 0);
    return message;
  };
  using testing::HasSubstr;
  EXPECT_THAT(refusal([](auto& m, auto&) { m.version.major = 2; }), HasSubstr("DLPack 2"));
  EXPECT_THAT(refusal([](auto&, auto& t) { t.device.device_type = kDLCUDA; }), HasSubstr("host"));
  EXPECT_THAT(refusal([](auto&, auto& t) { t.dtype.code = kDLComplex; }), HasSubstr("no dtype"));
  EXPECT_THAT(refusal([](auto&, auto& t) { t.byte_offset = 1; }), HasSubstr("multiple of 4"));
  EXPECT_THAT(refusal([](auto&, auto& t) { t.ndim = 40; }), HasSubstr("the limit is 16"));
  EXPECT_THAT(refusal([&](auto&, auto& t) { t.strides = backwards; }), HasSubstr("negative"));
}

}  // namespace
}  // namespace opdock::test
