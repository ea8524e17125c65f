#include <opdock/decompositions.hpp>
#include <opdock/derive/matmul.hpp>
#include <opdock/geometry.hpp>
#include <opdock/shape/symbolic.hpp>
#include <opdock/widened.hpp>

namespace opdock {
namespace {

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

/// Gives the rows of a matrix the leading sizes of `like`.
Tensor from_rows(const Tensor& matrix, const Tensor& like) {
  if (like.dim() == 2) return matrix;
  SymDims sizes(like.sym_sizes());
  sizes.back() = matrix.sym_size(1);
  return view(matrix, sizes);
}

}  // namespace

Tensor decompose::addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta,
                        Scalar alpha) {
  const auto factor = [&](const Scalar& number) {
    return is_floating(mat1.dtype()) ? Scalar(number.to_double()) : Scalar(number.to_int());
  };
  const Tensor product = derive::scaled(opdock::mm(widened(mat1), widened(mat2)), factor(alpha));
  return to(factor(beta).to_bool() ? add(product, widened(self), factor(beta)) : product,
            mat1.dtype());
}

Tensor decompose::linear(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  const Tensor rows = derive::rows(input);
  return from_rows(
      bias.defined() ? opdock::addmm(bias, rows, t(weight)) : opdock::mm(rows, t(weight)), input);
}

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
  if (other.dim() == 2) return from_rows(opdock::mm(derive::rows(self), other), self);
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
