#include "cases/layouts.hpp"

#include <numeric>

namespace opdock::conformance {
namespace {

using enum Arrangement;

bool is_long(int64_t size) { return size > 1; }

/// The dimensions from the outermost to the innermost.
Dims order_in_memory(Arrangement arrangement, size_t rank, Random& random) {
  Dims order(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  if (arrangement == kTransposed) std::swap(order[rank - 1], order[rank - 2]);
  if (arrangement == kPermuted) random.shuffle(order);
  if (arrangement == kChannelsLast || arrangement == kChannelSlice) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  }
  return order;
}

/// One bit for each dimension whose stride is 0.
uint64_t repeated_dims(Arrangement arrangement, size_t rank, Random& random) {
  if (arrangement == kUniform) return ~uint64_t{0};
  return arrangement == kExpanded ? random.in({1, (int64_t{1} << rank) - 2}) : 0;
}

}  // namespace

std::string_view name(Arrangement arrangement) {
  constexpr std::string_view kNames[] = {"dense",    "offset",  "transposed",    "permuted",
                                         "stepped",  "sliced",  "channels-last", "channel-slice",
                                         "expanded", "uniform", "far",           "mixed"};
  return kNames[static_cast<size_t>(arrangement)];
}

bool suits(Arrangement arrangement, IntList sizes) {
  switch (arrangement) {
    case kTransposed:
    case kSliced:
    case kExpanded:
      return sizes.size() >= 2;
    case kPermuted:
      return sizes.size() >= 3;
    case kChannelsLast:
    case kChannelSlice:
      return sizes.size() == 4 || sizes.size() == 5;
    case kStepped:
    case kUniform:
    case kFar:
      return std::ranges::any_of(sizes, is_long);
    default:
      return true;
  }
}

Geometry lay_out(Arrangement arrangement, IntList sizes, Random& random, int64_t alignment) {
  if (arrangement == kMixed) {
    constexpr Arrangement kChoices[] = {kOffset, kTransposed,   kPermuted,    kStepped,
                                        kSliced, kChannelsLast, kChannelSlice};
    do {
      arrangement = random.pick(kChoices);
    } while (!suits(arrangement, sizes));
  }
  if (!suits(arrangement, sizes)) arrangement = kDense;

  const Dims order = order_in_memory(arrangement, sizes.size(), random);
  const uint64_t repeated = repeated_dims(arrangement, sizes.size(), random);
  Geometry geometry{.strides = Dims(sizes.size(), 0)};
  int64_t stride = arrangement == kStepped ? 2 : 1;
  for (size_t i = order.size(); i-- > 0;) {
    const auto d = static_cast<size_t>(order[i]);
    if (((repeated >> d) & 1U) != 0) continue;
    geometry.strides[d] = stride;
    stride *= std::max<int64_t>(sizes[d], 1);
    if (arrangement == kSliced || (arrangement == kChannelSlice && d == 1)) {
      stride += random.in({1, 3});
    }
  }
  if (arrangement == kOffset)
    geometry.offset = random.in({1, 15}) * std::max<int64_t>(alignment, 1);
  if (arrangement == kSliced || arrangement == kChannelSlice) geometry.offset = 1;
  if (arrangement == kFar) {
    const auto d = static_cast<size_t>(std::ranges::find_if(sizes, is_long) - sizes.begin());
    geometry.strides[d] += ((int64_t{1} << 32U) / (sizes[d] - 1)) + 1;
    geometry.far = d;
  }
  return geometry;
}

}  // namespace opdock::conformance
