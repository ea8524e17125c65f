#include <opdock/device.hpp>
#include <opdock/fake.hpp>
#include <opdock/shape/layout.hpp>

#include <algorithm>

namespace opdock {

Tensor make_fake(SymIntList sizes, SymIntList strides, SymInt offset, DType dtype) {
  Tensor tensor = make_fake(sizes, strides, dtype);
  if (offset.bits() == 0) return tensor;
  const auto span = static_cast<int64_t>(tensor.storage().abi.bytes) / element_size(dtype);
  const SymInt elements = SymInt(std::max<int64_t>(offset.hint(), 0)) + span;
  return make_fake_view(make_fake(elements, {}, dtype), sizes, strides, offset);
}

SymDims strides_like(const RawTensor& example, SymIntList sizes) {
  if (std::cmp_not_equal(sizes.size(), example.dim())) {
    fail("sizes {} do not stand for those of {}", describe_list(sizes), describe(example));
  }
  // Of two with one stride, a dimension of one element is the inner.
  Dims order = shape::row_major_order(sizes.size());
  std::ranges::stable_sort(
      order, {}, [&](int64_t d) { return std::pair(example.stride(d), example.size(d) > 1); });
  SymDims strides(sizes.size(), 0);
  SymInt reach = 1;
  for (const int64_t d : order) {
    const int64_t stride = example.stride(d);
    if (stride == 0) continue;
    // A gap keeps its width. Dimensions that overlap have no rule to follow.
    const int64_t gap = stride - reach.hint();
    if (stride % reach.hint() == 0) {
      strides[d] = reach * (stride / reach.hint());
    } else {
      strides[d] = gap > 0 ? reach + gap : stride;
    }
    reach = strides[d] * sym_max(sizes[d], 1);
  }
  return strides;
}

Tensor FakeConverter::operator()(const Tensor& tensor) {
  if (!tensor.defined()) return tensor;
  if (const auto known = tensors_.find(tensor.impl()); known != tensors_.end()) {
    return known->second.fake;
  }
  uint32_t dynamic = 0;
  for (int64_t d = 0; env_ != nullptr && d < tensor.dim(); ++d) {
    if (tensor.sym_size(d).hint() != 0) dynamic |= 1U << d;
  }
  return convert(tensor, dynamic);
}

Tensor FakeConverter::operator()(const Tensor& tensor, IntList dynamic_dims) {
  if (dynamic_dims.empty()) return tensor.defined() ? convert(tensor, 0) : tensor;
  if (env_ == nullptr) fail("dynamic dimensions need symbols; give the FakeConverter a ShapeEnv");
  if (!tensor.defined() || tensor.dim() == 0) {
    fail("{} has no dimension to make dynamic", describe(tensor));
  }
  return convert(tensor, shape::dim_mask(dynamic_dims, tensor.dim()));
}

Tensor FakeConverter::convert(const Tensor& tensor, uint32_t dynamic) {
  if (tensor.is_wrapped_number()) return tensor;
  if (const auto known = tensors_.find(tensor.impl()); known != tensors_.end()) {
    if (known->second.dynamic == dynamic) return known->second.fake;
    fail("{} was converted before, with other dynamic dimensions", describe(tensor));
  }
  const RawTensor& example = tensor;
  const Storage& storage = example.storage();
  Tensor& root = storages_[storage.abi.id];
  if (!root.defined()) {
    const auto elements = static_cast<int64_t>(storage.abi.bytes) / element_size(tensor.dtype());
    const UseDevice there(tensor.device());
    root = make_fake(elements, {}, tensor.dtype());
    root.storage().read_only = storage.read_only;
  }
  SymDims sizes(SymIntList(example.sizes()));
  for (size_t d = 0; d < sizes.size(); ++d) {
    const int64_t size = example.sizes()[d];
    if (((dynamic >> d) & 1U) != 0) sizes[d] = env_->symbol(size, {.least = size == 0 ? 0 : 1});
  }
  Tensor fake = make_fake_view(root, sizes, strides_like(example, sizes), example.storage_offset());
  fake.impl()->family = tensor.impl()->family;
  tensors_.emplace(tensor.impl(), Converted{tensor, fake, dynamic});
  return fake;
}

}  // namespace opdock
