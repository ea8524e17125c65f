// Checking sizes and strides, with no overflow.
#pragma once

#include <opdock/describe.hpp>
#include <opdock/fail.hpp>

namespace opdock {

[[noreturn, gnu::cold]] inline void fail_sizes(IntList sizes) {
  for (const int64_t size : sizes) {
    if (size < 0) fail("sizes {} hold a negative one", describe_list(sizes));
  }
  fail("a tensor of sizes {} is too large", describe_list(sizes));
}

/// Keeps a count of elements, or of their bytes, far from overflow.
inline constexpr uint64_t kMostElements = uint64_t{1} << 59U;

/// Leaves out sizes of 0, so that the strides of an empty tensor cannot overflow either.
[[gnu::always_inline]] inline int64_t checked_numel(IntList sizes) {
  if (sizes.size() > kMaxRank) fail_rank(sizes.size());
  uint64_t product = 1;
  bool empty = false;
  for (const int64_t size : sizes) {
    if (size == 0) [[unlikely]] {
      empty = true;
    } else if (__builtin_mul_overflow(product, static_cast<uint64_t>(size), &product)) {
      fail_sizes(sizes);
    }
  }
  if (product >= kMostElements) fail_sizes(sizes);
  return empty ? 0 : static_cast<int64_t>(product);
}

[[noreturn, gnu::cold]] inline void fail_strides(IntList sizes, IntList strides) {
  checked_numel(sizes);  // the sizes may be at fault
  fail("strides {} do not suit sizes {}: give one for each dimension, none negative or too large",
       describe_list(strides), describe_list(sizes));
}

struct Extent {
  int64_t numel;
  int64_t span;  ///< from the first element to just past the last
  bool contiguous;
};

[[gnu::always_inline]] inline Extent checked_extent(IntList sizes, IntList strides) {
  if (sizes.size() > kMaxRank || strides.size() != sizes.size()) fail_strides(sizes, strides);
  uint64_t dense = 1;
  uint64_t span = 1;
  uint64_t bits = 0;  // of everything that must stay under the limit
  bool contiguous = true;
  bool empty = false;
  for (size_t d = sizes.size(); d-- > 0;) {
    const auto size = static_cast<uint64_t>(sizes[d]);
    const auto stride = static_cast<uint64_t>(strides[d]);
    bits |= stride;
    empty |= size == 0;
    if (size <= 1) continue;
    contiguous &= stride == dense;
    uint64_t reach = 0;
    if (__builtin_mul_overflow(size - 1, stride, &reach) ||
        __builtin_mul_overflow(dense, size, &dense)) {
      fail_strides(sizes, strides);
    }
    span += reach;
    bits |= reach;
  }
  if ((bits | span | dense) >= kMostElements) fail_strides(sizes, strides);
  if (empty) return {0, 0, true};
  return {static_cast<int64_t>(dense), static_cast<int64_t>(span), contiguous};
}

[[gnu::always_inline]] inline void check_bounds(Extent extent, int64_t offset, DType dtype,
                                                uint64_t storage_bytes) {
  const auto start = static_cast<uint64_t>(offset);
  if (start < kMostElements &&
      (extent.numel == 0 || (start + extent.span) * element_size(dtype) <= storage_bytes)) {
    return;
  }
  fail("a tensor that spans {} elements from offset {} does not fit a storage of {} elements",
       extent.span, offset, storage_bytes / element_size(dtype));
}

}  // namespace opdock
