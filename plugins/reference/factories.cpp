#include <array>

#include "elements.hpp"
#include "families.hpp"

namespace opdock::reference {
namespace {

void arange(Call& /*call*/, Scalar start, Scalar step, Out out) {
  with_accumulator(out.dtype(), [&]<class T>() {
    std::vector<T> values(out.numel());
    for (int64_t i = 0; i < out.numel(); ++i) {
      values[i] = number<T>(start) + (static_cast<T>(i) * number<T>(step));
    }
    write(out, values);
  });
}

uint32_t low(uint64_t bits) { return static_cast<uint32_t>(bits); }
uint32_t high(uint64_t bits) { return static_cast<uint32_t>(bits >> 32U); }

/// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2,
/// 3".
std::array<uint32_t, 4> philox(uint64_t key, uint64_t counter) {
  std::array<uint32_t, 4> words = {low(counter), high(counter), 0, 0};
  for (uint32_t round = 0; round < 10; ++round) {
    const uint32_t key0 = low(key) + (round * 0x9E3779B9U);
    const uint32_t key1 = high(key) + (round * 0xBB67AE85U);
    const uint64_t product0 = uint64_t{0xD2511F53U} * words[0];
    const uint64_t product2 = uint64_t{0xCD9E8D57U} * words[2];
    words = {high(product2) ^ words[1] ^ key0, low(product2), high(product0) ^ words[3] ^ key1,
             low(product0)};
  }
  return words;
}

void random_bits(Call& /*call*/, int64_t key, int64_t counter, Out out) {
  std::vector<uint64_t> values(out.numel());
  for (uint64_t i = 0; i < values.size(); ++i) {
    values[i] = philox(key, static_cast<uint64_t>(counter) + (i / 4))[i % 4];
  }
  write(out, values);
}

}  // namespace

void add_factories(Plugin& plugin) {
  plugin.impl(aten::arange_start_step, arange).impl(core::random_bits, random_bits);
}

}  // namespace opdock::reference
