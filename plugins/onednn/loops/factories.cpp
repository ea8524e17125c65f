#include <opdock/plugin/operators.hpp>

#include <algorithm>
#include <cstring>

#include "loops/copy.hpp"
#include "loops/grain.hpp"
#include "loops/loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/factories.cpp"
#include <hwy/foreach_target.h>

#include "simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::onednn::HWY_NAMESPACE {

/// Elements [first, first + count) of a range, rounded up to whole vectors.
template <class T>
void count_up(T* to, int64_t first, int64_t count, T start, T step) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  auto position = hn::Iota(d, static_cast<T>(first));
  for (int64_t i = 0; i < count; i += kLanes) {
    store(d, hn::Add(hn::Set(d, start), hn::Mul(position, hn::Set(d, step))), to + i);
    position = hn::Add(position, hn::Set(d, kLanes));
  }
}

/// `count` words from the Philox4x32-10 blocks that start at `counter`. A word
/// takes the low half of a 64-bit lane, and the high half may hold anything.
void philox(uint32_t* to, int64_t count, uint64_t key, uint64_t counter) {
  const hn::ScalableTag<uint64_t> d;
  const hn::Repartition<uint32_t, decltype(d)> words;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  auto counters = hn::Add(hn::Iota(d, 0), hn::Set(d, counter));
  for (int64_t i = 0; i < count; i += 4 * kLanes) {
    auto word0 = counters;
    auto word1 = hn::ShiftRight<32>(counters);
    auto word2 = hn::Zero(d);
    auto word3 = hn::Zero(d);
#pragma GCC unroll 10
    for (uint64_t round = 0; round < 10; ++round) {
      const auto lower = hn::MulEven(hn::BitCast(words, word0), hn::Set(words, 0xD2511F53U));
      const auto upper = hn::MulEven(hn::BitCast(words, word2), hn::Set(words, 0xCD9E8D57U));
      word0 = hn::Xor3(hn::ShiftRight<32>(upper), word1, hn::Set(d, key + (round * 0x9E3779B9U)));
      word2 = hn::Xor3(hn::ShiftRight<32>(lower), word3,
                       hn::Set(d, (key >> 32U) + (round * 0xBB67AE85U)));
      word1 = upper;
      word3 = lower;
    }
    const auto low_half = hn::Set(d, UINT32_MAX);
    const auto even = hn::OrAnd(hn::ShiftLeft<32>(word1), word0, low_half);
    const auto odd = hn::OrAnd(hn::ShiftLeft<32>(word3), word2, low_half);
    uint64_t pairs[2 * kLanes];
    hn::StoreInterleaved2(even, odd, d, pairs);
    if (i + (4 * kLanes) <= count) {
      std::memcpy(to + i, pairs, sizeof pairs);
    } else {
      std::memcpy(to + i, pairs, (count - i) * sizeof *to);
    }
    counters = hn::Add(counters, hn::Set(d, kLanes));
  }
}

}  // namespace opdock::onednn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::onednn {
namespace {

using namespace plugin;

/// Counts in T, which has the dtype `wide`, and converts block by block.
template <class T>
void fill_range(const Call& call, T start, T step, DType wide, Out out) {
  constexpr int64_t kBlock = 512;
  const Isa isa = backend(call).isa;
  const Loop convert = converter(isa, wide, out.dtype());
  parallel_for(call, out.numel(), kStreamingGrain / sizeof(T), [&](int64_t begin, int64_t end) {
    alignas(64) T numbers[kBlock];
    Tile tile{};
    tile.rows = 1;
    tile.data[1] = reinterpret_cast<char*>(numbers);
    for (int64_t first = begin; first < end; first += kBlock) {
      tile.count = std::min(kBlock, end - first);
      tile.data[0] = out.data<char>() + (first * element_size(out.dtype()));
      OPDOCK_FOR_ISA(isa, count_up<T>)(numbers, first, tile.count, start, step);
      convert(tile, nullptr);
    }
  });
}

void arange(Call& call, Scalar start, Scalar step, Out out) {
  if (is_floating(out.dtype())) {
    fill_range(call, start.as<double>(), step.as<double>(), f64, out);
  } else {
    fill_range(call, start.as<uint64_t>(), step.as<uint64_t>(), i64, out);
  }
}

void random_bits(Call& call, int64_t key, int64_t counter, Out out) {
  const auto generate = OPDOCK_FOR_ISA(backend(call).isa, philox);
  const int64_t blocks = divide_up(out.numel(), 4);
  parallel_for(call, blocks, kComputingGrain / 16, [&](int64_t begin, int64_t end) {
    generate(out.data<uint32_t>() + (4 * begin), std::min(4 * end, out.numel()) - (4 * begin), key,
             static_cast<uint64_t>(counter) + begin);
  });
}

}  // namespace

void add_factory_kernels(Plugin& plugin) {
  plugin.impl(aten::arange_start_step, arange);
  plugin.impl(core::random_bits, random_bits);
}

}  // namespace opdock::onednn
#endif
