// Making and ending tensors.
#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/tensor.hpp>

#include <cstring>
#include <new>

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

[[noreturn, gnu::cold]] void fail_sizes(IntList sizes) {
  for (const int64_t size : sizes) {
    if (size < 0) fail("sizes {} hold a negative one", describe_list(sizes));
  }
  fail("a tensor of sizes {} is too large", describe_list(sizes));
}

[[noreturn, gnu::cold]] void fail_bounds(IntList sizes, IntList strides, int64_t offset,
                                         int64_t elements) {
  fail("sizes {} with strides {} and offset {} do not fit a storage of {} elements",
       describe_list(sizes), describe_list(strides), offset, elements);
}

/// Keeps a count of elements, or of their bytes, far from overflow.
constexpr uint64_t kMostElements = uint64_t{1} << 59U;

/// Leaves out sizes of 0, so that the strides of an empty tensor cannot overflow either.
[[gnu::always_inline]] inline int64_t checked_numel(IntList sizes) {
  if (sizes.size() > kMaxRank) fail_rank(sizes.size());
  uint64_t product = 1;
  bool empty = false;
  for (const int64_t size : sizes) {
    if (size == 0) [[unlikely]] {
      empty = true;
    } else if (__builtin_mul_overflow(product, static_cast<uint64_t>(size), &product)) {
      fail_sizes(sizes);
    }
  }
  if (product >= kMostElements) fail_sizes(sizes);
  return empty ? 0 : static_cast<int64_t>(product);
}

[[noreturn, gnu::cold]] void fail_strides(IntList sizes, IntList strides) {
  checked_numel(sizes);  // the sizes may be at fault
  fail("strides {} do not suit sizes {}: give one for each dimension, none negative or too large",
       describe_list(strides), describe_list(sizes));
}

struct Extent {
  int64_t numel;
  int64_t span;  ///< from the first element to just past the last
  bool contiguous;
};

[[gnu::always_inline]] inline Extent checked_extent(IntList sizes, IntList strides) {
  if (sizes.size() > kMaxRank || strides.size() != sizes.size()) fail_strides(sizes, strides);
  uint64_t dense = 1;
  uint64_t span = 1;
  uint64_t bits = 0;  // of everything that must stay under the limit
  bool contiguous = true;
  bool empty = false;
  for (size_t d = sizes.size(); d-- > 0;) {
    const auto size = static_cast<uint64_t>(sizes[d]);
    const auto stride = static_cast<uint64_t>(strides[d]);
    bits |= stride;
    empty |= size == 0;
    if (size <= 1) continue;
    contiguous &= stride == dense;
    uint64_t reach = 0;
    if (__builtin_mul_overflow(size - 1, stride, &reach) ||
        __builtin_mul_overflow(dense, size, &dense)) {
      fail_strides(sizes, strides);
    }
    span += reach;
    bits |= reach;
  }
  if ((bits | span | dense) >= kMostElements) fail_strides(sizes, strides);
  if (empty) return {0, 0, true};
  return {static_cast<int64_t>(dense), static_cast<int64_t>(span), contiguous};
}

[[gnu::always_inline]] inline Extent checked_extent(IntList sizes, IntList strides, int64_t offset,
                                                    uint64_t storage_bytes, DType dtype) {
  const Extent extent = checked_extent(sizes, strides);
  if (static_cast<uint64_t>(offset) > kMostElements ||
      (extent.numel > 0 &&
       static_cast<uint64_t>(offset + extent.span) * element_size(dtype) > storage_bytes)) {
    fail_bounds(sizes, strides, offset, static_cast<int64_t>(storage_bytes) / element_size(dtype));
  }
  return extent;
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
      TensorImpl{{sizeof(OpdockTensor), flags, dl, extent.numel, storage}, 1, {}, dtype, false, 0};
}

[[gnu::always_inline]] inline void set_geometry(TensorImpl* impl, IntList sizes, IntList strides,
                                                int64_t offset) {
  DLTensor& dl = impl->abi.dl;
  for (size_t d = 0; d < sizes.size(); ++d) {
    dl.shape[d] = sizes[d];
    dl.strides[d] = strides[d];
  }
  dl.byte_offset = static_cast<uint64_t>(offset * element_size(impl->dtype));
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

[[gnu::noinline]] void release_elements(Storage* storage) noexcept {
  if ((storage->abi.flags & OPDOCK_STORAGE_CONSTANT) != 0) {
    PreparedCache::instance().drop_derived_from(storage->abi.id);
  }
  if (storage->release != nullptr) storage->release(storage->context, storage->abi.bytes);
}

/// Whether ending the storage does no more than free its block.
bool is_one_block(const Storage& storage) {
  return storage.release == nullptr && !storage.read_only;
}

[[gnu::always_inline]] inline void drop_storage(Storage* storage) noexcept {
  if (!drop(storage->references)) return;
  if (!is_one_block(*storage)) release_elements(storage);
  free_small(storage, storage->block_bytes);
}

}  // namespace

void release_storage(Storage* storage) noexcept { drop_storage(storage); }

void Tensor::release(TensorImpl* impl) noexcept {
  if (!drop(impl->references)) return;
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
  DLTensor& dl = impl->abi.dl;
  int64_t stride = 1;
  for (size_t d = sizes.size(); d-- > 0;) {
    const int64_t size = sizes[d];
    dl.shape[d] = size;
    dl.strides[d] = stride;
    stride *= size > 1 ? size : 1;
  }
  return Tensor(impl);
}

Tensor allocate_tensor(IntList sizes, IntList strides, DType dtype) {
  TensorImpl* impl = new_tensor(sizes.size(), checked_extent(sizes, strides), dtype);
  set_geometry(impl, sizes, strides, 0);
  return Tensor(impl);
}

Tensor make_view(const Tensor& base, IntList sizes, IntList strides, int64_t offset) {
  Storage* storage = storage_of(base.impl());
  const Extent extent = checked_extent(sizes, strides, offset, storage->abi.bytes, base.dtype());
  const size_t block_bytes = round_to_block(impl_bytes(sizes.size()));
  TensorImpl* impl = place_impl(allocate_small(block_bytes), &storage->abi, base.abi().dl.data,
                                sizes.size(), extent, base.dtype());
  impl->block_bytes = static_cast<uint32_t>(block_bytes);
  set_geometry(impl, sizes, strides, offset);
  if (thread_pool->parked == storage) {
    thread_pool->parked = nullptr;
  } else {
    storage->references.fetch_add(1, std::memory_order_relaxed);
  }
  return Tensor(impl);
}

Tensor wrap(const Scalar& number) {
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
  const Extent extent = checked_extent(sizes, strides, offset, memory.bytes, dtype);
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
  set_geometry(impl, sizes, strides, offset);
  return Tensor(impl);
}

Tensor from_elements(const void* elements, size_t count, IntList sizes, DType dtype) {
  if (std::cmp_not_equal(checked_numel(sizes), count)) {
    fail("{} elements do not fill sizes {}", count, describe_list(sizes));
  }
  Tensor result = allocate_tensor(sizes, dtype);
  if (count > 0) std::memcpy(result.abi().dl.data, elements, count * element_size(dtype));
  return result;
}

}  // namespace opdock
