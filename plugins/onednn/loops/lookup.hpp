#pragma once

#include <opdock/plugin/tensor.hpp>

#include <cinttypes>

namespace opdock::onednn {

/// The dimension that an index counts along.
struct Lookup {
  int64_t dim;
  int64_t size;
  int64_t step;   ///< in bytes
  int64_t least;  ///< -size if an index may count from the end, or else 0

  Lookup(plugin::In self, int64_t d, bool from_end)
      : dim(d),
        size(self.size(d)),
        step(self.stride(d) * element_size(self.dtype())),
        least(from_end ? -size : 0) {}
  /// Along a line of `count` places that is no dimension of a tensor.
  Lookup(int64_t count, int64_t bytes) : dim(0), size(count), step(bytes), least(0) {}

  /// The offset in bytes for the index at this address.
  int64_t offset(const char* address) const {
    int64_t index = *reinterpret_cast<const int64_t*>(address);
    if (least != 0) index += (index >> 63) & size;
    if (static_cast<uint64_t>(index) >= static_cast<uint64_t>(size)) {
      refuse(address, dim, least, size);
    }
    return index * step;
  }

  [[noreturn, gnu::cold]] static void refuse(const char* address, int64_t dim, int64_t least,
                                             int64_t size) {
    const int64_t index = *reinterpret_cast<const int64_t*>(address);
    if (size == 0) {
      plugin::fail(OPDOCK_OUT_OF_RANGE,
                   "index %" PRId64 " is out of range: dimension %" PRId64
                   " is empty, so no index is valid",
                   index, dim);
    }
    plugin::fail(OPDOCK_OUT_OF_RANGE,
                 "index %" PRId64 " is out of range for dimension %" PRId64
                 "; give one from %" PRId64 " to %" PRId64,
                 index, dim, least, size - 1);
  }
};

}  // namespace opdock::onednn
