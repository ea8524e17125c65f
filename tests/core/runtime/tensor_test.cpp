#include <opdock/abi/half.h>
#include <support/tensors.hpp>

#include <cmath>
#include <set>
#include <sstream>
#include <thread>

namespace opdock::test {
namespace {

using testing::ElementsAre;

TEST(Tensor, HasRowMajorStridesAndAlignedElements) {
  for (const int64_t last : {4, 4000}) {
    const Tensor t = allocate_tensor({2, 3, last}, kFloat64);
    EXPECT_THAT(listed(t.strides()), ElementsAre(3 * last, last, 1));
    EXPECT_EQ(t.numel(), 6 * last);
    EXPECT_EQ(t.size(-1), last);
    EXPECT_TRUE(t.is_contiguous());
    EXPECT_EQ(reinterpret_cast<uintptr_t>(t.data()) % 64, 0);
  }
}

TEST(Tensor, AViewKeepsItsStorageAlive) {
  const Tensor view = make_view(counting({3, 4}), {2, 2}, {1, 4}, 5);
  const Tensor reuses_freed_memory = tensor<float>({-1, -1, -1, -1, -1, -1}, {2, 3});
  EXPECT_THAT(elements(view), ElementsAre(5, 9, 6, 10));
  EXPECT_EQ(view.storage_offset(), 5);
  EXPECT_FALSE(view.is_contiguous());
}

TEST(Tensor, ViewsShareAVersion) {
  const Tensor base = counting({4});
  const Tensor view = make_view(base, {2}, {1}, 2);
  view.mutable_data<float>()[0] = 7;
  EXPECT_EQ(base.version(), 1);
  EXPECT_THAT(elements(base), ElementsAre(0, 1, 7, 3));
}

TEST(Tensor, NoWriteGoesUncountedBetweenThreads) {
  const Tensor base = counting({2});
  const auto write = [&](int64_t offset) {
    const Tensor view = make_view(base, {1}, offset);
    for (int i = 0; i < 200'000; ++i) view.note_write();
  };
  std::thread other(write, 0);
  write(1);
  other.join();
  EXPECT_EQ(base.version(), 400'000);
}

TEST(Tensor, RefusesGeometryThatCannotBe) {
  const Tensor base = counting({6});
  EXPECT_ERROR(allocate_tensor({2, -1}, kBool), "negative");
  EXPECT_ERROR(allocate_tensor({-1, -1}, kBool), "negative");
  EXPECT_ERROR(allocate_tensor({0, -1}, kBool), "negative");
  EXPECT_ERROR(allocate_tensor({INT64_MAX, 4}, kBool), "too large");
  EXPECT_ERROR(allocate_tensor({int64_t{1} << 50}, kFloat64), "out of memory");
  EXPECT_ERROR(allocate_tensor(std::vector<int64_t>(17, 1), kBool), "the limit is 16");
  EXPECT_ERROR(make_view(base, {2, 3}, {3, 1}, 1), "does not fit a storage of 6 elements");
  EXPECT_ERROR(make_view(base, {2}, {1}, -1), "does not fit");
  EXPECT_ERROR(make_view(base, {2}, {-1}, 3), "none negative");
  EXPECT_ERROR(make_view(base, {5}, {int64_t{1} << 62}, 0), "too large");
  EXPECT_ERROR(make_view(base, {2, 2}, {1}, 0), "one for each dimension");
  EXPECT_ERROR(tensor<float>({1, 2, 3}, {2, 2}), "3 elements do not fill");
}

TEST(Tensor, ChecksEachAccess) {
  const Tensor t = counting({2, 3});
  EXPECT_ERROR(t.size(2), "float32[2, 3] has no dimension 2");
  EXPECT_ERROR(t.at({0, 3}), "has no element [0, 3]");
  EXPECT_ERROR(t.item(), "needs one element");
  EXPECT_ERROR(t.data<double>(), "float32, not float64");
}

TEST(Tensor, AFrozenOneTakesNoWrites) {
  const Tensor t = counting({2});
  const Tensor view = make_view(t, {1}, {1}, 0);
  t.freeze();
  EXPECT_TRUE(view.is_constant());
  EXPECT_ERROR(view.mutable_data(), "constant; clone it first");
}

TEST(Tensor, BorrowedMemoryIsReleasedOnceAndLast) {
  float memory[4] = {1, 2, 3, 4};
  int releases = 0;
  const ExternalMemory external{
      .data = memory,
      .bytes = sizeof memory,
      .release = [](void* count, size_t /*bytes*/) { ++*static_cast<int*>(count); },
      .context = &releases};
  EXPECT_ERROR(from_memory(external, {5}, {1}, 0, kFloat32), "does not fit");
  Tensor view = make_view(from_memory(external, {4}, {1}, 0, kFloat32), {2}, {2}, 1);
  EXPECT_THAT(elements(view), ElementsAre(2, 4));
  EXPECT_EQ(releases, 0);
  view = {};
  EXPECT_EQ(releases, 1);
}

TEST(Tensor, StorageIdsDifferAcrossThreadsAndReuse) {
  std::vector<uint64_t> ids[2];
  const auto collect = [](std::vector<uint64_t>& into) {
    for (int i = 0; i < 1000; ++i) into.push_back(allocate_tensor({1}, kBool).abi().storage->id);
  };
  std::thread(collect, std::ref(ids[0])).join();
  collect(ids[1]);
  std::set<uint64_t> distinct(ids[0].begin(), ids[0].end());
  distinct.insert(ids[1].begin(), ids[1].end());
  EXPECT_EQ(distinct.size(), 2000);
  EXPECT_FALSE(distinct.contains(0));
}

TEST(Tensor, PrintsItsDtypeShapeAndElements) {
  std::ostringstream text;
  text << make_view(tensor<float>({0.1F, 2, 3, 4}), {2, 2}, {1, 2}, 0) << ' ' << Tensor();
  EXPECT_EQ(text.str(), "float32[2, 2] {0.1, 3, 2, 4} None");
}

TEST(DType, PromotesByATensTable) {
  EXPECT_EQ(promote_types(kUInt8, kInt8), kInt16);
  EXPECT_EQ(promote_types(kBFloat16, kFloat16), kFloat32);
  EXPECT_EQ(promote_types(kInt64, kFloat16), kFloat16);
  EXPECT_EQ(promote_types(kBool, kUInt8), kUInt8);
  for (const DType dtype : kDTypes) {
    EXPECT_EQ(from_dlpack(to_dlpack(dtype)), dtype);
    EXPECT_EQ(parse_dtype(name(dtype)), dtype);
  }
}

TEST(Scalar, KeepsEveryBitOfAnInt64) {
  constexpr int64_t kOdd = (int64_t{1} << 53) + 1;
  EXPECT_EQ(wrap(kOdd).item().to_int(), kOdd);
  // By way of double this would be a tie, and round down.
  float rounded = 0;
  Scalar((int64_t{1} << 60) + (int64_t{1} << 36) + 1).store(&rounded, kFloat32);
  EXPECT_EQ(rounded, 0x1.000002p60F);
}

/// Each finite half widens in order, narrows to itself, and takes the ties that it should.
void check_every_half(float (*widen)(uint16_t), uint16_t (*narrow)(float), uint16_t infinity) {
  for (uint16_t bits = 0; bits < infinity; ++bits) {
    const float value = widen(bits);
    ASSERT_EQ(narrow(value), bits);
    ASSERT_EQ(narrow(-value), bits | 0x8000U);
    const float gap = bits + 1 < infinity ? widen(bits + 1) - value : value - widen(bits - 1);
    ASSERT_GT(gap, 0);
    const float tie = value + (gap / 2);
    ASSERT_EQ(narrow(tie), bits + (bits & 1U));
    ASSERT_EQ(narrow(std::nextafter(tie, 0.0F)), bits);
    ASSERT_EQ(narrow(std::nextafter(tie, INFINITY)), bits + 1);
  }
  EXPECT_EQ(widen(infinity), INFINITY);
  EXPECT_EQ(narrow(INFINITY), infinity);
  EXPECT_TRUE(std::isnan(widen(narrow(opdock_float_of_bits(0x7F800001)))));
}

TEST(Half, RoundsToNearestEven) {
  check_every_half(opdock_float16_to_float, opdock_float_to_float16, 0x7C00);
  check_every_half(opdock_bfloat16_to_float, opdock_float_to_bfloat16, 0x7F80);
  EXPECT_EQ(opdock_float16_to_float(0x7BFF), 65504);
  EXPECT_EQ(opdock_float16_to_float(1), 0x1p-24F);
  EXPECT_EQ(opdock_bfloat16_to_float(0x3F80), 1);
}

}  // namespace
}  // namespace opdock::test
