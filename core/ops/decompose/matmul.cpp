#include <opdock/decompositions.hpp>
#include <opdock/shape/symbolic.hpp>

namespace opdock {
namespace {

SymInt product_of(SymIntList sizes) {
  SymInt product = 1;
  for (const SymInt size : sizes) product = product * size;
  return product;
}

/// The matrices of `tensor`, broadcast to `batch`, as one stack.
Tensor stack_of(const Tensor& tensor, SymIntList batch) {
  SymDims sizes(batch);
  sizes.append(tensor.sym_sizes().last(2));
  return reshape(expand(tensor, sizes),
                 {product_of(batch), tensor.sym_size(-2), tensor.sym_size(-1)});
}

SymIntList batch_of(const Tensor& tensor) {
  return tensor.sym_sizes().first(tensor.sym_sizes().size() - 2);
}

}  // namespace

Tensor decompose::matmul(const Tensor& self, const Tensor& other) {
  shape::require_rank<shape::Symbolic>("self", self, 1, kMaxRank);
  shape::require_rank<shape::Symbolic>("other", other, 1, kMaxRank);
  shape::require_same_dtype("self", self, "other", other);
  const SymInt inner = self.sym_size(-1);
  if (inner != other.sym_size(other.dim() == 1 ? 0 : -2)) {
    fail("self is {} and other is {}; their inner sizes must match",
         describe_shape(self.sym_sizes()), describe_shape(other.sym_sizes()));
  }
  if (other.dim() == 1) return opdock::squeeze(opdock::matmul(self, unsqueeze(other, 1)), -1);
  if (self.dim() == 1) return opdock::squeeze(opdock::matmul(unsqueeze(self, 0), other), -2);
  if (self.dim() == 2 && other.dim() == 2) return mm(self, other);

  if (other.dim() == 2) {
    SymDims sizes(self.sym_sizes().first(self.sym_sizes().size() - 1));
    const Tensor rows = opdock::reshape(self, {product_of(sizes), inner});
    sizes.push_back(other.sym_size(1));
    return view(mm(rows, other), sizes);
  }
  if (self.dim() == 3 && batch_of(self) == batch_of(other)) return bmm(self, other);

  SymDims sizes(batch_of(self));
  if (!shape::broadcast_into(sizes, batch_of(other))) {
    fail("self is {} and other is {}; their batch sizes must match or be 1",
         describe_shape(self.sym_sizes()), describe_shape(other.sym_sizes()));
  }
  const Tensor products = bmm(stack_of(self, sizes), stack_of(other, sizes));
  sizes.append(products.sym_sizes().last(2));
  return view(products, sizes);
}

}  // namespace opdock
