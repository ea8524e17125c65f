#include <opdock/device.hpp>
#include <opdock/ir/layout.hpp>

#include <opdock/call/output.hpp>
#include <opdock/describe_symbolic.hpp>
#include <opdock/fail.hpp>
#include <opdock/geometry.hpp>
#include <opdock/ops.hpp>

#include <algorithm>

namespace opdock::ir {

namespace {

bool has_address(const Tensor& tensor) {
  return (tensor.keys() & (Key::kFake | Key::kSubclass)).empty();
}

/// Two tensors that may share memory have ranges that meet.
std::pair<uintptr_t, uintptr_t> range_of(const Tensor& tensor) {
  const RawTensor& raw = tensor;
  const auto start = reinterpret_cast<uintptr_t>(raw.abi().dl.data);
  if (start == 0) {
    const auto storage = reinterpret_cast<uintptr_t>(&raw.storage());
    return {storage, storage + 1};
  }
  if (!has_address(tensor)) return {start, start + raw.storage().abi.bytes};
  const auto reach = Geometry::of(tensor).reach().hint() * element_size(raw.dtype());
  return {start + raw.abi().dl.byte_offset, start + static_cast<uintptr_t>(reach)};
}

bool may_share_memory(const Tensor& a, const Tensor& b) {
  return has_address(a) && has_address(b) ? call::may_overlap(a, b) : a.shares_storage(b);
}

}  // namespace

void for_each_overlap(TensorList tensors, const std::function<void(size_t, size_t)>& visit) {
  std::vector<std::pair<std::pair<uintptr_t, uintptr_t>, size_t>> ranges;
  ranges.reserve(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) ranges.emplace_back(range_of(tensors[i]), i);
  std::ranges::sort(ranges);
  for (auto a = ranges.begin(); a != ranges.end(); ++a) {
    for (auto b = a + 1; b != ranges.end() && b->first.first < a->first.second; ++b) {
      const auto [first, second] = std::minmax(a->second, b->second);
      if (may_share_memory(tensors[first], tensors[second])) visit(first, second);
    }
  }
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

  for (size_t d = 0; d < sizes.size(); ++d) {
    if (meta.strides[d].bits() != 0 || sizes[d].hint() == 1) continue;
    fail(
        "the graph depends on the strides {}, which cannot hold a tensor with strides {}; trace "
        "again",
        describe_list(ListRef<SymInt>(meta.strides)), describe_list(tensor.sym_strides()));
  }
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
