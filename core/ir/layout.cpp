#include "layout.hpp"

#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/ops.hpp>

#include <algorithm>

namespace opdock::ir {

bool is_dense(const TensorMeta& meta) {
  std::vector<std::pair<int64_t, int64_t>> steps;
  for (size_t d = 0; d < meta.sizes.size(); ++d) {
    if (meta.sizes[d] > 1) steps.emplace_back(meta.strides[d], meta.sizes[d]);
  }
  std::ranges::sort(steps);
  int64_t next = 1;
  for (const auto& [stride, size] : steps) {
    if (stride != next || __builtin_mul_overflow(next, size, &next)) return false;
  }
  return true;
}

Tensor with_layout(const Tensor& tensor, const TensorMeta& meta, bool same_offset) {
  if (tensor.sizes() != meta.sizes) {
    fail("the result is {}, and was recorded as {}", describe_shape(tensor.sizes()),
         describe_shape(meta.sizes));
  }
  bool same = !same_offset || tensor.storage_offset() == meta.offset;
  for (size_t d = 0; d < meta.sizes.size(); ++d) {
    same = same && (meta.sizes[d] == 1 || meta.strides[d] == tensor.strides()[d]);
  }
  if (same || tensor.numel() == 0) return tensor;

  // A dimension of two, with the offset as its stride, makes room for what comes before.
  const int64_t offset = same_offset ? meta.offset : 0;
  Dims sizes(meta.sizes);
  Dims strides(meta.strides);
  if (offset != 0) {
    sizes.push_back(2);
    strides.push_back(offset);
  }
  Tensor copy =
      make_view(allocate_tensor(sizes, strides, tensor.dtype()), meta.sizes, meta.strides, offset);
  copy_(copy, tensor);
  return copy;
}

}  // namespace opdock::ir
