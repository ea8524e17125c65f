#include <opdock/decompositions.hpp>
#include <opdock/shape/symbolic.hpp>
#include <opdock/shape/views.hpp>

namespace opdock {

Tensor decompose::reshape(const Tensor& self, SymIntList shape) {
  if (shape::Symbolic(self).is_contiguous()) return view(self, shape);
  SymDims sizes;
  SymDims strides;
  shape::resolve_sizes<shape::Symbolic>(self, shape, sizes);
  if (shape::restride<shape::Symbolic>(self, sizes, strides)) return view(self, sizes);
  return view(opdock::clone(self, MemoryFormat::kContiguous), sizes);
}

Tensor decompose::flatten_using_ints(const Tensor& self, int64_t start_dim, int64_t end_dim) {
  const size_t first = shape::wrap_dim(start_dim, self.dim());
  const size_t last = shape::wrap_dim(end_dim, self.dim());
  if (first > last) fail("start_dim is {}, which comes after end_dim, {}", start_dim, end_dim);
  if (self.dim() == 0) return view(self, 1);
  if (first == last) return self;
  SymDims sizes(self.sym_sizes());
  for (size_t d = last; d > first; --d) {
    sizes[d - 1] *= sizes[d];
    sizes.erase(d);
  }
  return opdock::reshape(self, sizes);
}

Tensor decompose::squeeze(const Tensor& self) {
  return opdock::squeeze(self, shape::row_major_order(self.sym_sizes().size()).list());
}

}  // namespace opdock
