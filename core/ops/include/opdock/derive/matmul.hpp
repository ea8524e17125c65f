#pragma once

#include <opdock/derive/pointwise.hpp>

namespace opdock::derive {

/// A matrix with the tensor's last size, and all others merged.
Tensor rows(const Tensor& tensor);

// These may keep the batch dimensions that the operand was broadcast over.
Tensor matmul_self(const Tensor& grad, int64_t self_rank, const Tensor& other);
Tensor matmul_other(const Tensor& grad, const Tensor& self, int64_t other_rank);

}  // namespace opdock::derive
