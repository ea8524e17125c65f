#pragma once

#include <opdock/error.hpp>
#include <opdock/keys.hpp>
#include <opdock/list.hpp>
#include <opdock/placement.hpp>
#include <opdock/scalar.hpp>

#include <atomic>
#include <utility>

namespace opdock {

/// A tensor's memory. It starts a block that also holds the first TensorImpl over it and, when they
/// are few, the elements: a small tensor is one allocation.
struct Storage {
  OpdockStorage abi;
  std::atomic<uint32_t> references;
  uint16_t block_bytes;
  bool read_only;
  void (*release)(void* context, size_t bytes);  ///< null when the elements lie in the block
  void* context;
};

/// Starts with the ABI's view of it, so that a kernel call converts nothing. Its sizes and strides
/// follow it in memory.
struct TensorImpl {
  OpdockTensor abi;
  std::atomic<uint32_t> references;
  KeySet keys;
  DType dtype;
  bool wrapped_number;
  uint32_t block_bytes;  ///< 0 when it lies in its storage's block
};

/// A counted reference to a strided tensor. Copies share the elements. A default-made one is
/// undefined: it stands for None, and only `defined()` may be called on it.
class Tensor {
 public:
  /// The type of a size, for code that also serves symbolic tensors.
  using Int = int64_t;

  Tensor() = default;
  Tensor(std::nullopt_t /*none*/) {}
  /// Takes over one reference.
  explicit Tensor(TensorImpl* impl) : impl_(impl) {}
  Tensor(const Tensor& other) : impl_(other.impl_) {
    if (impl_ != nullptr) impl_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Tensor(Tensor&& other) noexcept : impl_(std::exchange(other.impl_, nullptr)) {}
  Tensor& operator=(Tensor other) noexcept {
    std::swap(impl_, other.impl_);
    return *this;
  }
  ~Tensor() {
    if (impl_ != nullptr) release(impl_);
  }

  bool defined() const { return impl_ != nullptr; }
  bool is_same(const Tensor& other) const { return impl_ == other.impl_; }

  DType dtype() const { return impl_->dtype; }
  Device device() const {
    const DLDevice where = abi().dl.device;
    return {static_cast<uint16_t>(where.device_type), static_cast<uint16_t>(where.device_id)};
  }
  int64_t dim() const { return abi().dl.ndim; }
  int64_t numel() const { return abi().numel; }
  IntList sizes() const { return {abi().dl.shape, static_cast<size_t>(dim())}; }
  IntList strides() const { return {abi().dl.strides, static_cast<size_t>(dim())}; }
  /// A negative `d` counts from the end.
  int64_t size(int64_t d) const { return abi().dl.shape[checked(d)]; }
  int64_t stride(int64_t d) const { return abi().dl.strides[checked(d)]; }
  /// In elements.
  int64_t storage_offset() const {
    return static_cast<int64_t>(abi().dl.byte_offset >>
                                std::countr_zero(static_cast<unsigned>(abi().dl.dtype.bits / 8)));
  }
  bool is_contiguous() const { return (abi().flags & OPDOCK_TENSOR_CONTIGUOUS) != 0; }

  /// Whether it stands for a plain number, and so promotes like one.
  bool is_wrapped_number() const { return impl_->wrapped_number; }

  bool shares_storage(const Tensor& other) const { return abi().storage == other.abi().storage; }
  /// How many operators have written to this tensor or to another over its storage.
  uint64_t version() const {
    return std::atomic_ref(storage().abi.version).load(std::memory_order_relaxed);
  }
  bool is_read_only() const { return storage().read_only; }
  bool is_constant() const { return (storage().abi.flags & OPDOCK_STORAGE_CONSTANT) != 0; }
  /// Promises that the storage will never change, which lets backends keep packed copies of it.
  /// From then on it refuses writes. Call it before other threads see the tensor.
  void freeze() const {
    storage().abi.flags |= OPDOCK_STORAGE_CONSTANT;
    storage().read_only = true;
  }

  /// The first element. Any T but void must match the dtype.
  template <class T = void>
  const T* data() const {
    if constexpr (!std::is_void_v<T>) {
      if (dtype() != dtype_of<T>()) fail_element_type(dtype_of<T>());
    }
    return static_cast<const T*>(opdock_host_data(&abi()));
  }
  /// The same, for writing. It counts as a write.
  template <class T = void>
  T* mutable_data() const {
    note_write();
    return const_cast<T*>(data<T>());
  }
  /// Counts a write, or throws if the storage takes none.
  void note_write() const {
    if (storage().read_only) fail_read_only();
    const std::atomic_ref count(storage().abi.version);
    // Threads may write to different elements at once, but only through views.
    if (storage().references.load(std::memory_order_relaxed) == 1) {
      count.store(version() + 1, std::memory_order_relaxed);
    } else {
      count.fetch_add(1, std::memory_order_relaxed);
    }
  }

  /// The element at these indices.
  OPDOCK_API Scalar at(IntList indices) const;
  /// The only element.
  OPDOCK_API Scalar item() const;

  TensorImpl* impl() const { return impl_; }
  const OpdockTensor& abi() const { return impl_->abi; }

 private:
  Storage& storage() const {
    return *reinterpret_cast<Storage*>(const_cast<OpdockStorage*>(abi().storage));
  }
  int64_t checked(int64_t d) const {
    if (d < -dim() || d >= dim()) fail_dim(d);
    return d < 0 ? d + dim() : d;
  }

  OPDOCK_API static void release(TensorImpl* impl) noexcept;
  [[noreturn, gnu::cold]] OPDOCK_API void fail_dim(int64_t d) const;
  [[noreturn, gnu::cold]] OPDOCK_API void fail_element_type(DType asked) const;
  [[noreturn, gnu::cold]] OPDOCK_API void fail_read_only() const;

  TensorImpl* impl_ = nullptr;
};

using TensorList = ListRef<Tensor>;

/// A contiguous tensor in host memory, uninitialised.
OPDOCK_API Tensor allocate_tensor(IntList sizes, DType dtype);
OPDOCK_API Tensor allocate_tensor(IntList sizes, IntList strides, DType dtype);

/// Another tensor over `base`'s storage, checked against its bounds. The offset counts elements
/// from the start of the storage.
OPDOCK_API Tensor make_view(const Tensor& base, IntList sizes, IntList strides, int64_t offset);
/// A contiguous one.
OPDOCK_API Tensor make_view(const Tensor& base, IntList sizes, int64_t offset);

/// A number where an operator wants a tensor.
OPDOCK_API Tensor wrap(const Scalar& number);

/// Host memory that someone else allocated.
struct ExternalMemory {
  void* data = nullptr;
  size_t bytes = 0;
  bool read_only = false;
  /// Optional. Called once, on any thread, after the last tensor over the memory has ended.
  void (*release)(void* context, size_t bytes) = nullptr;
  void* context = nullptr;
};

/// A tensor over `memory`, with no copy. It checks bounds and alignment, and if it throws, the
/// memory is still the caller's.
OPDOCK_API Tensor from_memory(const ExternalMemory& memory, IntList sizes, IntList strides,
                              int64_t offset, DType dtype);

/// A contiguous tensor with a copy of `count` elements.
OPDOCK_API Tensor from_elements(const void* elements, size_t count, IntList sizes, DType dtype);

template <class T>
Tensor tensor(ListRef<T> elements, IntList sizes) {
  return from_elements(elements.data(), elements.size(), sizes, dtype_of<T>());
}

template <class T>
Tensor tensor(std::initializer_list<T> elements) {
  return tensor<T>(elements, static_cast<int64_t>(elements.size()));
}

}  // namespace opdock
