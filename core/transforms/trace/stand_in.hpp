// The tensors that a traced function gets in place of its inputs.
#pragma once

#include <opdock/ir/graph.hpp>

namespace opdock::tracing {

/// Another tensor with the same elements and layout, and nothing attached.
Tensor alias_of(const Tensor& tensor);

/// A fake over the storage of `example` with these sizes, whose hints must be the example's. Its
/// strides follow from the sizes, and so need no symbols of their own.
Tensor fake_view_like(const Tensor& example, SymIntList sizes);

/// The same, over a storage of its own.
Tensor fake_like(const Tensor& example, SymIntList sizes);

/// A fake with this metadata, or else a wrapped number.
Tensor example_of(const ir::TensorMeta& meta);

}  // namespace opdock::tracing
