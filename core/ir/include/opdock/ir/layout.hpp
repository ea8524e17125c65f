// Where tensors lie in memory, and giving one the layout that a graph recorded.
#pragma once

#include <opdock/ir/graph.hpp>

#include <functional>

namespace opdock::ir {

/// Calls `visit` with the positions, the lesser first, of each two tensors that may share memory.
OPDOCK_API void for_each_overlap(TensorList tensors,
                                 const std::function<void(size_t, size_t)>& visit);

/// Whether the elements fill a block with no gap and no overlap, in any order of dimensions. `meta`
/// must not be symbolic.
OPDOCK_API bool is_dense(const TensorMeta& meta);

/// The tensor itself if it has the recorded strides, and otherwise a copy that has. If it need not
/// be `exact`, they must be dense, the offset does not count, and symbolic strides count as in the
/// example.
OPDOCK_API Tensor with_layout(const Tensor& tensor, const TensorMeta& meta, bool exact);

}  // namespace opdock::ir
