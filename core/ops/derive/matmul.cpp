#include <opdock/derive/matmul.hpp>

namespace opdock {
namespace {

/// The gradient of a product, with the dimensions back that vector operands took away.
Tensor as_matrices(Tensor grad, int64_t self_rank, int64_t other_rank) {
  if (other_rank == 1) grad = unsqueeze(grad, -1);
  return self_rank == 1 ? unsqueeze(grad, -2) : grad;
}

}  // namespace

Tensor derive::rows(const Tensor& tensor) {
  return tensor.dim() == 1 ? unsqueeze(tensor, 0) : flatten(tensor, 0, -2);
}

Tensor derive::matmul_self(const Tensor& grad, int64_t self_rank, const Tensor& other) {
  return matmul(as_matrices(grad, self_rank, other.dim()),
                other.dim() == 1 ? unsqueeze(other, 0) : transpose(other, -1, -2));
}

Tensor derive::matmul_other(const Tensor& grad, const Tensor& self, int64_t other_rank) {
  const Tensor matrices = as_matrices(grad, self.dim(), other_rank);
  if (other_rank > 2) {
    return matmul(self.dim() == 1 ? unsqueeze(self, 1) : transpose(self, -1, -2), matrices);
  }
  // One product also sums over the batch.
  const Tensor product = mm(t(rows(self)), rows(matrices));
  return other_rank == 1 ? squeeze(product, 1) : product;
}

}  // namespace opdock
