// Gradients between tensors that are related only by the elements of a storage that they share.
#pragma once

#include "node.hpp"

namespace opdock::autograd {

/// Where a tensor lies in its storage. Backward lays gradients out in the same way in buffers of
/// its own, so a trace stays right on inputs with other strides.
struct Region {
  Region() = default;
  explicit Region(const Tensor& tensor)
      : sizes(tensor.sym_sizes()),
        strides(tensor.sym_strides()),
        offset(tensor.sym_storage_offset()) {}

  Geometry geometry() const { return {sizes.list(), strides.list(), offset}; }

  // None records a guard, so false may mean that it is not known.
  bool is_same(const Region& other) const;
  /// Whether it has every element from the other's first to its last.
  bool fills_span_of(const Region& other) const;
  /// Whether one is the other reshaped.
  bool is_reshape_of(const Region& other) const;

  SymDims sizes;
  SymDims strides;
  SymInt offset = 0;
};

/// The history of a storage's elements. Those outside the region are constants.
struct Contents {
  Edge edge;  ///< takes a gradient with the region's sizes
  Region region;
  DType dtype = kFloat32;

  /// The history of a tensor at `place`.
  Edge read(const Region& place) const;
  /// The elements at `place` now come from `value`, which may be empty.
  void write(const Region& place, const Edge& value);
};

}  // namespace opdock::autograd
