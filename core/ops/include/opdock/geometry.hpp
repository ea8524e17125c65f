#pragma once

#include <opdock/tensor.hpp>

namespace opdock {

inline SymInt product_of(SymIntList sizes) {
  SymInt product = 1;
  for (const SymInt size : sizes) product *= size;
  return product;
}

/// Where a tensor's elements lie in its storage. It borrows the lists.
struct Geometry {
  SymIntList sizes;
  SymIntList strides;
  SymInt offset;

  static Geometry of(const Tensor& tensor) {
    return {tensor.sym_sizes(), tensor.sym_strides(), tensor.sym_storage_offset()};
  }

  /// How many elements the storage needs.
  SymInt reach() const {
    SymInt last = offset;
    for (size_t d = 0; d < sizes.size(); ++d) {
      if (sizes[d] == 0) return 0;
      last += (sizes[d] - 1) * strides[d];
    }
    return last + 1;
  }
};

}  // namespace opdock
