// How a tensor's structs lie in their blocks.
#pragma once

#include <opdock/tensor.hpp>

#include <new>

#include "extent.hpp"
#include "pool.hpp"

namespace opdock {

constexpr size_t impl_bytes(size_t rank) {
  return sizeof(TensorImpl) + (2 * rank * sizeof(int64_t));
}

constexpr size_t header_bytes(size_t rank) {
  return round_to_block(sizeof(Storage) + impl_bytes(rank));
}

/// Each thread takes its ids from a range of its own.
[[gnu::always_inline]] inline uint64_t next_storage_id() {
  constexpr uint64_t kRange = uint64_t{1} << 20U;
  static constinit std::atomic<uint64_t> next_range = kRange;
  static constinit thread_local uint64_t next [[gnu::tls_model("initial-exec")]] = 0;
  if (next % kRange == 0) [[unlikely]] {
    next = next_range.fetch_add(kRange, std::memory_order_relaxed);
  }
  return next++;
}

[[gnu::always_inline]] inline Storage* new_storage(size_t block_bytes, size_t bytes) {
  return new (allocate_small(block_bytes))
      Storage{{sizeof(OpdockStorage), 0, next_storage_id(), 0, bytes},
              1,
              static_cast<uint16_t>(block_bytes),
              false,
              {},
              nullptr,
              nullptr};
}

/// Leaves the sizes and strides to the caller.
[[gnu::always_inline]] inline TensorImpl* place_impl(void* at, const OpdockStorage* storage,
                                                     void* data, size_t rank, Extent extent,
                                                     DType dtype) {
  auto* sizes = reinterpret_cast<int64_t*>(static_cast<char*>(at) + sizeof(TensorImpl));
  const DLTensor dl{
      data, {kDLCPU, 0}, static_cast<int32_t>(rank), to_dlpack(dtype), sizes, sizes + rank, 0};
  const uint32_t flags = extent.contiguous ? uint32_t{OPDOCK_TENSOR_CONTIGUOUS} : 0;
  return new (at)
      TensorImpl{{sizeof(OpdockTensor), flags, dl, extent.numel, storage}, 1, {}, dtype};
}

[[gnu::always_inline]] inline void set_geometry(TensorImpl* impl, IntList sizes, IntList strides) {
  DLTensor& dl = impl->abi.dl;
  for (size_t d = 0; d < sizes.size(); ++d) {
    dl.shape[d] = sizes[d];
    dl.strides[d] = strides[d];
  }
}

[[gnu::always_inline]] inline void set_geometry(TensorImpl* impl, IntList sizes) {
  DLTensor& dl = impl->abi.dl;
  int64_t stride = 1;
  for (size_t d = sizes.size(); d-- > 0;) {
    const int64_t size = sizes[d];
    dl.shape[d] = size;
    dl.strides[d] = stride;
    stride *= size > 1 ? size : 1;
  }
}

inline Storage* storage_of(const TensorImpl* impl) {
  return reinterpret_cast<Storage*>(const_cast<OpdockStorage*>(impl->abi.storage));
}

[[gnu::always_inline]] inline TensorImpl* new_view(const RawTensor& base, size_t rank,
                                                   Extent extent, int64_t offset,
                                                   size_t extra_bytes = 0) {
  Storage* storage = storage_of(base.impl());
  const DType dtype = base.dtype();
  check_bounds(extent, offset, dtype, storage->abi.bytes);
  const size_t block_bytes = round_to_block(impl_bytes(rank) + extra_bytes);
  TensorImpl* impl = place_impl(allocate_small(block_bytes), &storage->abi, base.abi().dl.data,
                                rank, extent, dtype);
  impl->block_bytes = static_cast<uint32_t>(block_bytes);
  impl->family = base.impl()->family;
  impl->keys = base.impl()->keys & Key::kFake;
  impl->abi.dl.byte_offset = static_cast<uint64_t>(offset * element_size(dtype));
  if (thread_pool->parked == storage) {
    thread_pool->parked = nullptr;
  } else {
    storage->references.fetch_add(1, std::memory_order_relaxed);
  }
  return impl;
}

/// A fake wrapped number.
Tensor wrap_symbolic(SymInt number);

}  // namespace opdock
