#include <opdock/decompositions.hpp>
#include <opdock/shape/spec.hpp>

namespace opdock {
namespace {

int64_t product_of(IntList sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) product = shape::checked_mul(product, size);
  return product;
}

/// The matrices of `tensor`, broadcast to `batch`, as one stack.
Tensor stack_of(const Tensor& tensor, IntList batch) {
  Dims sizes(batch);
  sizes.append(tensor.sizes().last(2));
  return reshape(expand(tensor, sizes), {product_of(batch), tensor.size(-2), tensor.size(-1)});
}

IntList batch_of(const Tensor& tensor) { return tensor.sizes().first(tensor.sizes().size() - 2); }

}  // namespace

Tensor decompose::matmul(const Tensor& self, const Tensor& other) {
  shape::require_rank("self", self, 1, kMaxRank);
  shape::require_rank("other", other, 1, kMaxRank);
  shape::require_same_dtype("self", self, "other", other);
  const int64_t inner = self.size(-1);
  if (inner != other.size(other.dim() == 1 ? 0 : -2)) {
    fail("self is {} and other is {}; their inner sizes must match", describe_shape(self.sizes()),
         describe_shape(other.sizes()));
  }
  if (other.dim() == 1) return opdock::squeeze(opdock::matmul(self, unsqueeze(other, 1)), -1);
  if (self.dim() == 1) return opdock::squeeze(opdock::matmul(unsqueeze(self, 0), other), -2);
  if (self.dim() == 2 && other.dim() == 2) return mm(self, other);

  if (other.dim() == 2) {
    Dims sizes(self.sizes().first(self.sizes().size() - 1));
    const Tensor rows = opdock::reshape(self, {product_of(sizes), inner});
    sizes.push_back(other.size(1));
    return view(mm(rows, other), sizes);
  }
  if (self.dim() == 3 && batch_of(self) == batch_of(other)) return bmm(self, other);

  Dims sizes(batch_of(self));
  if (!shape::broadcast_into(sizes, batch_of(other))) {
    fail("self is {} and other is {}; their batch sizes must match or be 1",
         describe_shape(self.sizes()), describe_shape(other.sizes()));
  }
  const Tensor products = bmm(stack_of(self, sizes), stack_of(other, sizes));
  sizes.append(products.sizes().last(2));
  return view(products, sizes);
}

}  // namespace opdock
