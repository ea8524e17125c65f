// Copies with a view's elements replaced. They are `whole`, so their writes reach no feature.
#include <opdock/decompositions.hpp>
#include <opdock/geometry.hpp>
#include <opdock/shape/spec.hpp>

namespace opdock {
namespace {

bool is_expanded(const Tensor& tensor) {
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    if (tensor.sym_stride(d) == 0 && tensor.sym_size(d) > 1) return true;
  }
  return false;
}

/// The same view of a copy of its storage, up to its last element and at least `least` long.
Tensor clone_storage(const Tensor& self, SymInt least = 0) {
  if (is_expanded(self)) return clone(self);
  const Geometry own = Geometry::of(self);
  const Tensor storage = as_strided(self, {sym_max(own.reach(), least)}, {1}, 0);
  return as_strided(clone(storage), own.sizes, own.strides, own.offset);
}

void fill_view(const Tensor& view, const Tensor& src) {
  if (src.sym_sizes() != view.sym_sizes()) {
    fail("src is {} and the view is {}; their sizes must match", describe_shape(src.sym_sizes()),
         describe_shape(view.sym_sizes()));
  }
  copy_(view, src);
}

}  // namespace

Tensor decompose::slice_scatter(const Tensor& self, const Tensor& src, int64_t dim,
                                std::optional<SymInt> start, std::optional<SymInt> end,
                                SymInt step) {
  Tensor result = clone_storage(self);
  fill_view(slice(result, dim, start, end, step), src);
  return result;
}

Tensor decompose::select_scatter(const Tensor& self, const Tensor& src, int64_t dim, SymInt index) {
  Tensor result = clone_storage(self);
  fill_view(select(result, dim, index), src);
  return result;
}

Tensor decompose::as_strided_scatter(const Tensor& self, const Tensor& src, SymIntList size,
                                     SymIntList stride, std::optional<SymInt> storage_offset) {
  if (is_expanded(self)) {
    fail("self has strides {}, so its elements share memory; clone it first",
         describe_list(self.sym_strides()));
  }
  Tensor result =
      clone_storage(self, Geometry::of(as_strided(self, size, stride, storage_offset)).reach());
  fill_view(as_strided(result, size, stride, storage_offset), src);
  return result;
}

Tensor decompose::slice_backward(const Tensor& grad_output, SymIntList input_sizes, int64_t dim,
                                 SymInt start, SymInt end, SymInt step) {
  Tensor result = zeros(input_sizes, grad_output.dtype());
  copy_(slice(result, dim, start, end, step), grad_output);
  return result;
}

Tensor decompose::select_backward(const Tensor& grad_output, SymIntList input_sizes, int64_t dim,
                                  SymInt index) {
  Tensor result = zeros(input_sizes, grad_output.dtype());
  copy_(select(result, dim, index), grad_output);
  return result;
}

}  // namespace opdock
