#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

namespace opdock::conformance {

struct Range {
  int64_t least;
  int64_t most;
};

/// The same numbers on every machine. The standard fixes its engines and seed_seq, but not its
/// distributions, so none is used.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  static uint64_t hash(uint64_t seed, std::string_view text) {
    std::vector<uint32_t> words{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32U)};
    for (const char c : text) words.push_back(static_cast<unsigned char>(c));
    std::array<uint32_t, 8> mixed{};
    std::seed_seq(words.begin(), words.end()).generate(mixed.begin(), mixed.end());
    return uint64_t{mixed[0]} << 32U | mixed[7];
  }

  uint64_t bits() { return engine_(); }
  /// From 0 to just before `count`.
  int64_t below(int64_t count) {
    return static_cast<int64_t>((__uint128_t{bits()} * static_cast<uint64_t>(count)) >> 64U);
  }
  int64_t in(Range range) { return range.least + below(range.most - range.least + 1); }
  bool one_in(int64_t count) { return below(count) == 0; }
  /// In [-1, 1).
  double unit() { return static_cast<double>(static_cast<int64_t>(bits()) >> 11) * 0x1p-52; }

  template <class List>
  auto pick(const List& list) {
    return list[static_cast<size_t>(below(std::ssize(list)))];
  }

  template <class List>
  void shuffle(List& list) {
    for (size_t i = list.size(); i > 1; --i) {
      std::swap(list[i - 1], list[static_cast<size_t>(below(static_cast<int64_t>(i)))]);
    }
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace opdock::conformance
