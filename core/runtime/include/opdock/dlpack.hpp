#pragma once

#include <opdock/tensor.hpp>

namespace opdock {

/// Shares the tensor's memory until the receiver calls the deleter. A constant or read-only tensor
/// is flagged read-only.
OPDOCK_API DLManagedTensorVersioned* to_dlpack(const Tensor& tensor);

/// Takes over a tensor in host memory, with no copy. If it throws, `managed` is still the caller's.
OPDOCK_API Tensor from_dlpack(DLManagedTensorVersioned* managed);

}  // namespace opdock
