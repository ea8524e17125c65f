#include <opdock/device.hpp>
#include <opdock/ir/layout.hpp>

#include <opdock/call/output.hpp>
#include <opdock/describe_symbolic.hpp>
#include <opdock/fail.hpp>
#include <opdock/ops.hpp>

#include <algorithm>

namespace opdock::ir {

bool may_share_memory(const Tensor& a, const Tensor& b) {
  const KeySet without_address = (a.keys() | b.keys()) & (Key::kFake | Key::kSubclass);
  return without_address.empty() ? call::may_overlap(a, b) : a.shares_storage(b);
}

bool is_dense(const TensorMeta& meta) {
  std::vector<std::pair<int64_t, int64_t>> steps;
  for (size_t d = 0; d < meta.sizes.size(); ++d) {
    if (meta.sizes[d] > 1) steps.emplace_back(meta.strides[d].bits(), meta.sizes[d].bits());
  }
  std::ranges::sort(steps);
  int64_t next = 1;
  for (const auto& [stride, size] : steps) {
    if (stride != next || __builtin_mul_overflow(next, size, &next)) return false;
  }
  return true;
}

Tensor with_layout(const Tensor& tensor, const TensorMeta& meta, bool exact) {
  const ListRef<SymInt> sizes = meta.sizes;
  if (tensor.sym_sizes() != sizes) {
    fail("the result is {}, and was recorded as {}", describe_shape(tensor.sym_sizes()),
         describe_shape(sizes));
  }
  const auto equal = [&](SymInt a, SymInt b) { return exact ? a == b : a.hint() == b.hint(); };
  bool same = !exact || tensor.sym_storage_offset() == meta.offset;
  for (size_t d = 0; d < sizes.size() && same; ++d) {
    same = SymInt::always(SymOp::kEq, sizes[d], 1) ||
           equal(meta.strides[d], tensor.sym_strides()[d]) || equal(sizes[d], 1);
  }
  if (same || equal(tensor.sym_numel(), 0)) return tensor;

  const UseDevice there(tensor.device());
  // With no write, so that a trace of this stays free of layout.
  if (!exact) return copy(empty_strided(meta.sizes, meta.strides, tensor.dtype()), tensor);
  if (meta.offset == 0) {
    return copy_(empty_strided(meta.sizes, meta.strides, tensor.dtype()), tensor);
  }
  // A dimension of two, with the offset as its stride, makes room for what comes before.
  SymDims room(sizes);
  SymDims strides(meta.strides);
  room.push_back(2);
  strides.push_back(meta.offset);
  return copy_(select(empty_strided(room, strides, tensor.dtype()), -1, 1), tensor);
}

}  // namespace opdock::ir
