// Tensors on devices.
#include <opdock/device_calls.hpp>

#include "../tensor_block.hpp"
#include "residence.hpp"

namespace opdock {
namespace {

using device::Residence;

void settle(Storage& storage, std::unique_ptr<Residence> residence) {
  storage.abi.flags |= Storage::kOnDevice;
  storage.attach(std::move(residence));
}

}  // namespace

Device RawTensor::other_device() const { return Residence::of(abi())->unit.device; }

Device device::device_of(const OpdockTensor& tensor) {
  const Residence* residence = Residence::of(tensor);
  return residence != nullptr ? residence->unit.device : kHost;
}

void device::place_fake(Storage& storage) {
  const Device device = default_device();
  if (!device.is_host()) settle(storage, std::make_unique<Residence>(Unit::of(device)));
}

Tensor allocate_tensor(IntList sizes, IntList strides, DType dtype, Device device) {
  if (device.is_host()) {
    if (device.type != kDLCPU) device::Unit::of(device);
    return strides.empty() ? allocate_tensor(sizes, dtype) : allocate_tensor(sizes, strides, dtype);
  }
  const int64_t numel = checked_numel(sizes);
  const Extent extent =
      strides.empty() ? Extent{numel, numel, true} : checked_extent(sizes, strides);
  const auto bytes = static_cast<uint64_t>(extent.span * element_size(dtype));
  auto residence = std::make_unique<Residence>(device::Unit::of(device));
  residence->narrowed = dtype == kInt64 && residence->unit.info.int64_as_int32;
  residence->block = residence->unit.cache.lease(residence->in_buffer(bytes));

  Storage* storage = new_storage(header_bytes(sizes.size()), bytes);
  TensorImpl* impl = place_impl(storage + 1, &storage->abi, residence->block->handle(),
                                sizes.size(), extent, dtype);
  settle(*storage, std::move(residence));
  if (strides.empty()) {
    set_geometry(impl, sizes);
  } else {
    set_geometry(impl, sizes, strides);
  }
  return Tensor(impl);
}

Tensor tensor_of(const OpdockTensor& argument) {
  const DLTensor& dl = argument.dl;
  const auto rank = static_cast<size_t>(dl.ndim);
  const IntList sizes(dl.shape, rank);
  const IntList strides(dl.strides, rank);
  const DType dtype = from_dlpack(dl.dtype).value_or(kBool);
  if (argument.storage->id == 0) {
    return from_memory({.data = dl.data, .bytes = argument.storage->bytes}, sizes, strides,
                       static_cast<int64_t>(dl.byte_offset) / element_size(dtype), dtype);
  }
  const Extent extent = checked_extent(sizes, strides);
  const size_t block_bytes = round_to_block(impl_bytes(rank));
  TensorImpl* impl =
      place_impl(allocate_small(block_bytes), argument.storage, dl.data, rank, extent, dtype);
  impl->block_bytes = static_cast<uint32_t>(block_bytes);
  impl->abi.dl.byte_offset = dl.byte_offset;
  set_geometry(impl, sizes, strides);
  storage_of(impl)->references.fetch_add(1, std::memory_order_relaxed);
  return Tensor(impl);
}

}  // namespace opdock
