// Giving a tensor the layout that a graph recorded.
#pragma once

#include <opdock/ir/graph.hpp>

namespace opdock::ir {

/// Whether the elements fill a block with no gap and no overlap, in any order of dimensions.
bool is_dense(const TensorMeta& meta);

/// The tensor itself if it has the recorded strides, and otherwise a copy that has. With
/// `same_offset`, the storage offset counts too.
Tensor with_layout(const Tensor& tensor, const TensorMeta& meta, bool same_offset);

}  // namespace opdock::ir
