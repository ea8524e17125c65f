// Making and ending tensors.
#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/tensor.hpp>

#include <algorithm>
#include <cstring>
#include <new>

#include "extent.hpp"
#include "pool.hpp"
#include "prepared_cache.hpp"

namespace opdock {
namespace {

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

Storage* storage_of(const TensorImpl* impl) {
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

Dims hints_of(SymIntList list) {
  Dims hints;
  for (const SymInt item : list) hints.push_back(item.hint());
  return hints;
}

SymDims row_major_strides(SymIntList sizes) {
  SymDims strides(sizes.size(), 1);
  for (size_t d = sizes.size(); d-- > 1;) strides[d - 1] = strides[d] * sym_max(sizes[d], 1);
  return strides;
}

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

Tensor make_fake(SymIntList sizes, SymIntList strides, DType dtype) {
  const SymDims steps = strides.empty() ? row_major_strides(sizes) : SymDims(strides);
  const Extent extent = checked_extent(hints_of(sizes), hints_of(steps));
  Storage* storage =
      new_storage(header_bytes(0), static_cast<size_t>(extent.span * element_size(dtype)));
  const Tensor root(place_impl(storage + 1, &storage->abi, nullptr, 0, {1, 1, true}, dtype));
  return make_fake_view(root, sizes, steps, 0);
}

Tensor make_fake_view(const Tensor& base, SymIntList sizes, SymIntList strides, SymInt offset) {
  const SymDims steps = strides.empty() ? row_major_strides(sizes) : SymDims(strides);
  const Dims size_hints = hints_of(sizes);
  const Dims step_hints = hints_of(steps);
  const size_t rank = sizes.size();
  const bool symbolic =
      sizes.is_symbolic() || SymIntList(steps).is_symbolic() || offset.is_symbolic();
  Tensor result(new_view(base, rank, checked_extent(size_hints, step_hints), offset.hint(),
                         symbolic ? ((2 * rank) + 2) * sizeof(SymInt) : 0));
  TensorImpl* impl = result.impl();
  set_geometry(impl, size_hints, step_hints);
  impl->keys = Key::kFake;
  if (!symbolic) return result;
  auto* next = reinterpret_cast<SymInt*>(impl->abi.dl.strides + rank);
  next = std::ranges::copy(steps, std::ranges::copy(sizes, next).out).out;
  next[0] = offset;
  next[1] = 1;
  for (const SymInt size : sizes) next[1] *= size;
  impl->symbolic = true;
  return result;
}

Scalar wrapped_value(const RawTensor& number) {
  return Scalar::load(number.address(), number.dtype());
}

Tensor wrap(const Scalar& number) {
  if (number.is_symbolic()) return wrap(number.to_int());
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
