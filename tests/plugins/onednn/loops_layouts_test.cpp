// Sizes that span several tiles and threads, against the reference. Results are exact.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <functional>

#include "loops_backend.hpp"

namespace opdock::test {
namespace {

constexpr DType kDTypes[] = {kBool,  kUInt8,   kInt8,     kInt16,   kInt32,
                             kInt64, kFloat16, kBFloat16, kFloat32, kFloat64};
constexpr DType kOfEachWidth[] = {kUInt8, kBFloat16, kFloat32, kInt64};

/// Whole numbers in [0, 8) with no short period.
Tensor digits(IntList sizes, DType dtype) {
  return to(bitwise_and(core::random_bits(sizes, static_cast<int64_t>(dtype), sizes[0]), wrap(7)),
            dtype);
}

/// Tensors of three sizes, laid out in every way that takes another path.
std::vector<Tensor> layouts(int64_t a, int64_t b, int64_t c, DType dtype) {
  return {digits({a, b, c}, dtype),
          permute(digits({a, c, b}, dtype), {0, 2, 1}),
          permute(digits({c, b, a}, dtype), {2, 1, 0}),
          slice(digits({a, b, (2 * c) - 1}, dtype), 2, 0, 2 * c, 2),
          slice(digits({a, b, 3 * c}, dtype), 2, 1, 3 * c, 3),
          slice(digits({a, b, 4 * c}, dtype), 2, 3, 4 * c, 4),
          slice(slice(digits({a, b + 1, c + 3}, dtype), 2, 3, c + 3), 1, 1, b + 1),
          expand(digits({c}, dtype), {a, b, c}),
          expand(digits({b, 1}, dtype), {a, b, c})};
}

void expect_as_reference(const std::function<Tensor()>& compute) {
  const Tensor result = compute();
  const UseBackends use(backends("reference"));
  const Tensor got = contiguous(result);
  const Tensor want = contiguous(compute());
  ASSERT_EQ(listed(got.sizes()), listed(want.sizes()));
  ASSERT_EQ(got.dtype(), want.dtype());
  EXPECT_EQ(std::memcmp(got.data(), want.data(), got.numel() * element_size(got.dtype())), 0);
}

/// Calls `check` with each layout of shapes with long, short and few rows.
void for_each_layout(DType dtype, const std::function<void(const Tensor&)>& check) {
  for (const auto& [a, b, c] :
       {std::array<int64_t, 3>{2, 70, 263}, {3, 1400, 3}, {1, 12, 4099}, {2, 300, 9}}) {
    for (const Tensor& x : layouts(a, b, c, dtype)) {
      SCOPED_TRACE(testing::PrintToString(listed(x.sizes())) + " by " +
                   testing::PrintToString(listed(x.strides())));
      check(x);
    }
  }
}

class Layouts : public OnEachIsa {};

TEST_P(Layouts, Pointwise) {
  for (const DType dtype : kOfEachWidth) {
    for_each_layout(dtype, [&](const Tensor& x) {
      const Tensor dense = digits(x.sizes(), dtype);
      expect_as_reference([&] { return where(lt(dense, x), dense, sub(x, wrap(1))); });
    });
  }
}

TEST_P(Layouts, CopiesInAndOut) {
  for (const DType dtype : kOfEachWidth) {
    for_each_layout(dtype, [&](const Tensor& x) {
      expect_as_reference([&] { return contiguous(x); });
      expect_as_reference([&] { return copy_(empty(x.sizes(), kFloat64), x); });
      expect_as_reference([&] {
        const Tensor base = zeros({x.size(0), x.size(1), 2 * x.size(2)}, dtype);
        const Tensor stepped = slice(base, 2, 1, base.size(2), 2);
        add_(copy_(stepped, x), x);
        return base;
      });
    });
  }
}

TEST_P(Layouts, Sums) {
  for (const DType dtype : {kBool, kBFloat16, kFloat32, kInt64}) {
    for_each_layout(dtype, [&](const Tensor& x) {
      for (const Dims& dims : {Dims{0}, Dims{1}, Dims{2}, Dims{0, 2}, Dims{0, 1}, Dims{0, 1, 2}}) {
        expect_as_reference([&] { return sum(x, dims, false, dtype); });
      }
    });
  }
}

TEST_P(Layouts, ConvertsEveryPairOfDTypes) {
  for (const DType from : kDTypes) {
    const Tensor x = digits({3, 67}, from);
    for (const DType dtype : kDTypes) expect_as_reference([&] { return to(x, dtype); });
  }
}

TEST_P(Layouts, RoundsAsTheReferenceDoes) {
  const Tensor bits = add(core::random_bits({20'000}, 1, 2),
                          to(core::random_bits({20'000}, 2, 2), kInt64), int64_t{1} << 32);
  // These hold ties, and pass both ends of float16's range.
  const Tensor ties = arange(-70'000, 70'000, 2, kFloat32);
  for (const Tensor& x : {bits, to(bits, kInt32), ties, mul(ties, 0x1p-27), div(ties, 3)}) {
    for (const DType dtype : {kFloat16, kBFloat16, kFloat32, kFloat64}) {
      expect_as_reference([&] { return to(x, dtype); });
    }
  }
}

TEST_P(Layouts, HalvesMeetNumbersAtFullWidth) {
  for (const DType dtype : {kFloat16, kBFloat16}) {
    for_each_layout(dtype, [&](const Tensor& x) {
      expect_as_reference([&] { return mul(x, 0.1); });
      expect_as_reference([&] { return rsub(x, 4.001); });
    });
    expect_as_reference([&] { return div(full({1}, 3388, dtype), 524'289); });
  }
}

TEST_P(Layouts, NaNIsUnequalAndTrue) {
  for (const DType dtype : {kFloat16, kBFloat16, kFloat32, kFloat64}) {
    const Tensor nans = full({35}, NAN, dtype);
    EXPECT_THAT(elements(ne(nans, nans)), testing::Each(1));
    EXPECT_THAT(elements(to(nans, kBool)), testing::Each(1));
    EXPECT_THAT(elements(clamp(ones({35}, dtype), NAN, 2)), testing::Each(testing::IsNan()));
    EXPECT_THAT(elements(clamp(ones({35}, dtype), 0, NAN)), testing::Each(testing::IsNan()));
  }
}

TEST_P(Layouts, ReadNothingPastTheLastElement) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  void* memory =
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  for (int64_t i = 0; i < page; ++i) static_cast<char*>(memory)[i] = i % 4 == 3 ? 0x40 : 0;
  ASSERT_EQ(mprotect(static_cast<char*>(memory) + page, page, PROT_NONE), 0);
  for (const DType dtype : kOfEachWidth) {
    const auto elements = static_cast<int64_t>(page / element_size(dtype));
    for (int64_t step = 1; step <= 5; ++step) {
      for (const int64_t count : {1, 7, 16, 17, 33, 64, 65}) {
        const Tensor x = from_memory({memory, static_cast<size_t>(page)}, {count}, {step},
                                     elements - 1 - ((count - 1) * step), dtype);
        expect_as_reference([&] { return add(x, x); });
        expect_as_reference([&] { return to(x, kFloat64); });
        expect_as_reference([&] { return sum(unsqueeze(x, 0), {0}, false, dtype); });
        expect_as_reference([&] { return any(x, 0); });
      }
    }
    const Tensor narrow =
        from_memory({memory, static_cast<size_t>(page)}, {50, 3}, {3, 1}, elements - 150, dtype);
    expect_as_reference([&] { return sum(narrow, {0}, false, dtype); });
  }
  munmap(memory, 2 * page);
}

TEST_P(Layouts, Factories) {
  expect_as_reference([] { return core::random_bits({70'001}, -5, -1000); });
  expect_as_reference([] { return arange(-0.3, 9000.0, 0.1, kFloat32); });
  expect_as_reference([] { return arange(INT64_MAX - 300'000, INT64_MAX - 1, 3); });
  expect_as_reference([] { return full({700, 301}, -2, kInt32); });
}

INSTANTIATE_ON_EACH_ISA(Layouts);

TEST(Indexing, SpansThreads) {
  const UseBackends use(onednn({{"threads", "3"}}));
  for_each_layout(kFloat32, [](const Tensor& x) {
    const Tensor wide = bitwise_and(core::random_bits(x.sizes(), 1, 1), wrap(3));
    const Tensor rows = select(wide, 2, 0);
    const Tensor from_end = sub(bitwise_and(wide, wrap(1)), wrap(1));
    expect_as_reference([&] { return gather(x, 1, wide); });
    expect_as_reference([&] { return embedding(select(x, 0, 0), rows); });
    expect_as_reference([&] { return index(x, {Tensor(), rows}); });
    expect_as_reference([&] { return index(x, {Tensor(), wide, from_end}); });
  });
}

TEST(Lines, SpanThreads) {
  const UseBackends use(onednn({{"threads", "3"}}));
  for_each_layout(kFloat32, [](const Tensor& x) {
    expect_as_reference([&] { return amax(x); });
    for (const int64_t dim : {0, 1, 2}) {
      expect_as_reference([&] { return amax(x, dim); });
      expect_as_reference([&] { return cumsum(x, dim); });
      expect_as_reference([&] { return core::argsort(x, dim); });
      expect_as_reference([&] { return std::get<1>(topk(x, 1, dim)); });
    }
  });
}

TEST(Indexing, ReportsABadIndexFromAnyThread) {
  const UseBackends use(onednn({{"threads", "3"}}));
  const Tensor indices = arange(100'000);
  const Tensor x = zeros({99'999, 2});
  EXPECT_ERROR(embedding(x, indices), "index 99999 is out of range for dimension 0");
  EXPECT_ERROR(index(x, {indices, zeros({1}, kInt64)}), "give one from -99999 to 99998");
}

}  // namespace
}  // namespace opdock::test
