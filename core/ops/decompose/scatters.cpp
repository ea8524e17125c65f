// Copies with a view's elements replaced. They are `whole`, so their writes reach no feature.
#include <opdock/decompositions.hpp>
#include <opdock/shape/layout.hpp>

#include <algorithm>

namespace opdock {
namespace {

/// How many elements a storage needs for these sizes, strides and offset.
int64_t reach(IntList sizes, IntList strides, int64_t offset) {
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] == 0) return 0;
    offset += (sizes[d] - 1) * strides[d];
  }
  return offset + 1;
}

bool is_expanded(const Tensor& tensor) {
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    if (tensor.stride(d) == 0 && tensor.size(d) > 1) return true;
  }
  return false;
}

int64_t reach(const Tensor& tensor) {
  return reach(tensor.sizes(), tensor.strides(), tensor.storage_offset());
}

/// The same view of a copy of the storage's first `count` elements.
Tensor clone_storage(const Tensor& self, int64_t count) {
  if (is_expanded(self)) return clone(self);
  return as_strided(clone(as_strided(self, {count}, {1}, 0)), self.sizes(), self.strides(),
                    self.storage_offset());
}

void fill_view(const Tensor& view, const Tensor& src) {
  if (src.sizes() != view.sizes()) {
    fail("src is {} and the view is {}; their sizes must match", describe_shape(src.sizes()),
         describe_shape(view.sizes()));
  }
  copy_(view, src);
}

}  // namespace

Tensor decompose::slice_scatter(const Tensor& self, const Tensor& src, int64_t dim,
                                std::optional<SymInt> start, std::optional<SymInt> end,
                                SymInt step) {
  Tensor result = clone_storage(self, reach(self));
  fill_view(slice(result, dim, start, end, step), src);
  return result;
}

Tensor decompose::select_scatter(const Tensor& self, const Tensor& src, int64_t dim, SymInt index) {
  Tensor result = clone_storage(self, reach(self));
  fill_view(select(result, dim, index), src);
  return result;
}

Tensor decompose::as_strided_scatter(const Tensor& self, const Tensor& src, SymIntList size,
                                     SymIntList stride, std::optional<SymInt> storage_offset) {
  const int64_t view_reach =
      is_expanded(self) ? 0 : reach(as_strided(self, size, stride, storage_offset));
  Tensor result = clone_storage(self, std::max(reach(self), view_reach));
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
