// Making and ending tensors.
#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/tensor.hpp>

#include <cstring>

#include "prepared_cache.hpp"
#include "tensor_block.hpp"

namespace opdock {
namespace {

[[gnu::noinline]] Storage* new_storage_with_own_block(size_t header, size_t bytes) {
  Storage* storage = new_storage(header, bytes);
  try {
    storage->context = allocate_block(bytes);
  } catch (...) {
    free_small(storage, header);
    throw;
  }
  storage->release = free_block;
  return storage;
}

[[gnu::always_inline]] inline TensorImpl* new_tensor(size_t rank, Extent extent, DType dtype) {
  const auto bytes = static_cast<size_t>(extent.span * element_size(dtype));
  const size_t header = header_bytes(rank);
  const bool small = header + bytes <= kLargestSmallBlock;
  Storage* storage = small ? new_storage(header + round_to_block(bytes), bytes)
                           : new_storage_with_own_block(header, bytes);
  void* data = small ? reinterpret_cast<char*>(storage) + header : storage->context;
  return place_impl(storage + 1, &storage->abi, data, rank, extent, dtype);
}

/// True for the last reference. The only owner needs no atomic write to learn that.
[[gnu::always_inline]] inline bool drop(std::atomic<uint32_t>& references) {
  return references.load(std::memory_order_acquire) == 1 ||
         references.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

[[gnu::noinline]] void release_elements(Storage* storage) noexcept {
  storage->attachments.clear();
  if ((storage->abi.flags & OPDOCK_STORAGE_CONSTANT) != 0) {
    PreparedCache::instance().drop_derived_from(storage->abi.id);
  }
  if (storage->release != nullptr) storage->release(storage->context, storage->abi.bytes);
}

/// Whether ending the storage does no more than free its block.
bool is_one_block(const Storage& storage) {
  return storage.release == nullptr && !storage.read_only && storage.attachments.empty();
}

[[gnu::always_inline]] inline void drop_storage(Storage* storage) noexcept {
  if (!drop(storage->references)) return;
  if (!is_one_block(*storage)) release_elements(storage);
  free_small(storage, storage->block_bytes);
}

[[gnu::noinline]] void release_attachments(TensorImpl* impl) noexcept { impl->attachments.clear(); }

}  // namespace

void* Pooled::operator new(size_t bytes) {
  return bytes <= kLargestSmallBlock ? allocate_small(round_to_block(bytes))
                                     : ::operator new(bytes);
}

void Pooled::operator delete(void* object, size_t bytes) noexcept {
  if (bytes <= kLargestSmallBlock) {
    free_small(object, round_to_block(bytes));
  } else {
    ::operator delete(object);
  }
}

void release_storage(Storage* storage) noexcept { drop_storage(storage); }

void Tensor::release(TensorImpl* impl) noexcept {
  if (!drop(impl->references)) return;
  if (!impl->attachments.empty()) [[unlikely]] {
    release_attachments(impl);
  }
  Storage* storage = storage_of(impl);
  ThreadPool& pool = *thread_pool;
  if (impl->block_bytes != 0) {
    free_small(impl, impl->block_bytes);
    if (pool.open && pool.parked != storage && is_one_block(*storage)) {
      storage = std::exchange(pool.parked, storage);
      if (storage == nullptr) return;
    }
  }
  // With the parked one, this thread may hold every reference.
  if (pool.parked == storage && storage->references.load(std::memory_order_acquire) == 2) {
    pool.parked = nullptr;
    storage->references.store(1, std::memory_order_relaxed);
  }
  drop_storage(storage);
}

Tensor allocate_tensor(IntList sizes, DType dtype) {
  const int64_t numel = checked_numel(sizes);
  TensorImpl* impl = new_tensor(sizes.size(), {numel, numel, true}, dtype);
  set_geometry(impl, sizes);
  return Tensor(impl);
}

Tensor allocate_tensor(IntList sizes, IntList strides, DType dtype) {
  TensorImpl* impl = new_tensor(sizes.size(), checked_extent(sizes, strides), dtype);
  set_geometry(impl, sizes, strides);
  return Tensor(impl);
}

Tensor make_view(const RawTensor& base, IntList sizes, IntList strides, int64_t offset) {
  TensorImpl* impl = new_view(base, sizes.size(), checked_extent(sizes, strides), offset);
  set_geometry(impl, sizes, strides);
  return Tensor(impl);
}

Tensor make_view(const RawTensor& base, IntList sizes, int64_t offset) {
  const int64_t numel = checked_numel(sizes);
  TensorImpl* impl = new_view(base, sizes.size(), {numel, numel, true}, offset);
  set_geometry(impl, sizes);
  return Tensor(impl);
}

Tensor wrap(const Scalar& number) {
  if (number.is_symbolic()) [[unlikely]] {
    return wrap_symbolic(number.sym_int());
  }
  TensorImpl* impl = new_tensor(0, {1, 1, true}, number.dtype());
  impl->wrapped_number = true;
  if (number.is_bool()) {
    *static_cast<bool*>(impl->abi.dl.data) = number.to_bool();
  } else {
    std::memcpy(impl->abi.dl.data, &number.abi().as, sizeof number.abi().as);
  }
  return Tensor(impl);
}

Tensor from_memory(const ExternalMemory& memory, IntList sizes, IntList strides, int64_t offset,
                   DType dtype) {
  const Extent extent = checked_extent(sizes, strides);
  check_bounds(extent, offset, dtype, memory.bytes);
  if (memory.data == nullptr && memory.bytes > 0) fail("the memory's address is null");
  if (reinterpret_cast<uintptr_t>(memory.data) % element_size(dtype) != 0) {
    fail("{} elements need an address that is a multiple of {}; copy them first", dtype,
         element_size(dtype));
  }
  Storage* storage = new_storage(header_bytes(sizes.size()), memory.bytes);
  storage->read_only = memory.read_only;
  storage->release = memory.release;
  storage->context = memory.context;
  TensorImpl* impl =
      place_impl(storage + 1, &storage->abi, memory.data, sizes.size(), extent, dtype);
  impl->abi.dl.byte_offset = static_cast<uint64_t>(offset * element_size(dtype));
  set_geometry(impl, sizes, strides);
  return Tensor(impl);
}

}  // namespace opdock
