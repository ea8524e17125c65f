// What the reference promises beyond PyTorch's recorded values.
#include <gmock/gmock.h>
#include <opdock/host_data.hpp>
#include <opdock/ops.hpp>
#include <opdock/router.hpp>
#include <support/error_of.hpp>

#include <sys/mman.h>

namespace opdock::test {
namespace {

using testing::ElementsAre;

class Reference : public testing::Test {
  UseBackends use_{Config{.backends = {{.plugin = "reference"}}}};
};

std::vector<uint32_t> random_words(int64_t elements, uint64_t key, uint64_t counter) {
  const Tensor bits =
      core::random_bits(elements, static_cast<int64_t>(key), static_cast<int64_t>(counter));
  std::vector<uint32_t> words;
  words.reserve(static_cast<size_t>(elements));
  for (int64_t i = 0; i < elements; ++i) {
    words.push_back(static_cast<uint32_t>(bits.at(i).to_int()));
  }
  return words;
}

// Of Random123's three known answers for Philox4x32-10, only this one has a counter of 64 bits.
TEST_F(Reference, RandomBitsGiveThePublishedBlockForZeros) {
  EXPECT_THAT(random_words(4, 0, 0), ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
}

// The C++26 standard requires this of the 10000th word from a default-made std::philox4x32.
TEST_F(Reference, RandomBitsGiveTheStandardsTenThousandthWord) {
  EXPECT_EQ(random_words(10000, 20111115, 0).back(), 1955073260U);
  EXPECT_EQ(random_words(4, 20111115, 2499).back(), 1955073260U);
}

// The words are from at::philox_engine. The counter carries into its high word.
TEST_F(Reference, RandomBitsUseBothWordsOfTheKeyAndTheCounter) {
  EXPECT_THAT(random_words(8, 0x299f31d0a4093822, 0x85a308d3ffffffff),
              ElementsAre(0x67265bc0, 0x04ead68c, 0x48b1255a, 0x41dd6cab, 0xaf0c9798, 0x339bfed8,
                          0x29a4a6ba, 0xad602bb3));
}

TEST_F(Reference, RandomBitsWrapTheirCounter) {
  const std::vector<uint32_t> words = random_words(6, 0, UINT64_MAX);
  EXPECT_THAT(std::vector(words.begin() + 4, words.end()), ElementsAre(0x6627e8d5, 0xe169c58d));
}

// The sum lies just past a tie between two float16s, by less than float32 can hold.
TEST_F(Reference, RoundsOnce) {
  const Tensor terms = to(tensor<float>({2048, 1, 0x1p-20F}), kFloat16);
  EXPECT_EQ(sum(terms).item().to_double(), 2050);
}

TEST_F(Reference, AccumulatesFloat32InFloat64) {
  EXPECT_EQ(sum(tensor<float>({0x1p40F, 1, -0x1p40F})).item().to_double(), 1);
}

TEST_F(Reference, NamesABadIndexAndTheValidRange) {
  const Tensor matrix = zeros({4, 2});
  EXPECT_EQ(error_of([&] { embedding(matrix, tensor<int64_t>({0, -1})); }),
            "aten::embedding: index -1 is out of range for dimension 0; give one from 0 to 3");
  EXPECT_EQ(error_of([&] { index(matrix, {Tensor(), tensor<int64_t>({2})}); }),
            "aten::index.Tensor: index 2 is out of range for dimension 1; give one from -2 to 1");
  try {
    gather(zeros({0}), 0, tensor<int64_t>({0}));
    ADD_FAILURE() << "an empty tensor took an index";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kOutOfRange);
    EXPECT_THAT(error.what(), testing::HasSubstr("dimension 0 is empty"));
  }
}

TEST_F(Reference, ReachesOffsetsPast32Bits) {
  constexpr int64_t kStride = (int64_t{1} << 32) + 1;
  void* pages = mmap(nullptr, kStride + 1, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) GTEST_SKIP() << "4 GiB of address space cannot be mapped here";
  const auto unmap = [](void* start, size_t bytes) { munmap(start, bytes); };
  const Tensor far = from_memory({pages, kStride + 1, false, unmap, pages}, 2, kStride, 0, kInt8);
  copy_(far, tensor<int8_t>({3, 4}));
  EXPECT_EQ(static_cast<const int8_t*>(pages)[kStride], 4);
  EXPECT_EQ(index(far, {tensor<int64_t>({1})}).item().to_int(), 4);
}

TEST_F(Reference, HasAKernelForEveryPrimitiveAndKernelOpAndForNoComposite) {
  const Backend& backend = load_backend({.plugin = "reference"});
  for (const Operator* op : all_operators()) {
    const Schema& schema = op->schema();
    if (schema.variant_of != nullptr) continue;
    const bool needed = schema.kind == OpKind::kPrimitive || schema.kind == OpKind::kKernel;
    const Kernel* kernel = backend.kernel(*op);
    EXPECT_EQ(kernel ? kernel->dtypes : DTypeSet(), needed ? schema.dtypes : DTypeSet())
        << op->name();
  }
}

}  // namespace
}  // namespace opdock::test
