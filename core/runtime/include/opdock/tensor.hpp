#pragma once

#include <opdock/error.hpp>
#include <opdock/raw_tensor.hpp>
#include <opdock/scalar.hpp>

#include <utility>

namespace opdock {

/// A counted reference to a strided tensor. Copies share the elements. A default-made one is
/// undefined: it stands for None, and only `defined()` may be called on it.
class Tensor : public RawTensor {
 public:
  Tensor() = default;
  Tensor(std::nullopt_t /*none*/) {}
  /// Takes over one reference.
  explicit Tensor(TensorImpl* impl) : RawTensor(impl) {}
  Tensor(const Tensor& other) : RawTensor(other) {
    if (impl_ != nullptr) impl_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Tensor(Tensor&& other) noexcept : RawTensor(std::exchange(other.impl_, nullptr)) {}
  Tensor& operator=(Tensor other) noexcept {
    std::swap(impl_, other.impl_);
    return *this;
  }
  ~Tensor() {
    if (impl_ != nullptr) release(impl_);
  }

  // On a symbolic tensor, these fix what they return with a guard.
  IntList sizes() const { return specialized(sym_sizes(), RawTensor::sizes()); }
  IntList strides() const { return specialized(sym_strides(), RawTensor::strides()); }
  int64_t size(int64_t d) const { return sym_size(d).specialize(); }
  int64_t stride(int64_t d) const { return sym_stride(d).specialize(); }
  int64_t storage_offset() const { return sym_storage_offset().specialize(); }
  int64_t numel() const { return sym_numel().specialize(); }
  bool is_contiguous() const { return guarded_is_contiguous(); }

  /// Promises that the storage will never change, which lets backends keep packed copies of it.
  /// From then on it refuses writes. Call it before other threads see the tensor.
  void freeze() const {
    storage().abi.flags |= OPDOCK_STORAGE_CONSTANT;
    storage().read_only = true;
  }

  /// The first element. Any T but void must match the dtype. It throws for a fake tensor, and
  /// for one on a device.
  template <class T = void>
  const T* data() const {
    if constexpr (!std::is_void_v<T>) {
      if (dtype() != dtype_of<T>()) fail_element_type(dtype_of<T>());
    }
    if (is_fake() || !is_on_host() || !impl_->attachments.empty()) check_read();
    return static_cast<const T*>(address());
  }
  /// The same, for writing. It counts as a write.
  template <class T = void>
  T* mutable_data() const {
    const T* first = data<T>();
    note_write();
    return const_cast<T*>(first);
  }

  /// The element at these indices. On a device, it waits for the work that writes it.
  OPDOCK_API Scalar at(IntList indices) const;
  /// The only element.
  OPDOCK_API Scalar item() const;

 private:
  IntList specialized(SymIntList list, IntList example) const {
    if (is_symbolic()) [[unlikely]] {
      for (const SymInt item : list) item.specialize();
    }
    return example;
  }

  OPDOCK_API static void release(TensorImpl* impl) noexcept;
  OPDOCK_API void check_read() const;
  [[noreturn, gnu::cold]] OPDOCK_API void fail_element_type(DType asked) const;
};

using TensorList = ListRef<Tensor>;

/// A contiguous tensor in host memory, uninitialised.
OPDOCK_API Tensor allocate_tensor(IntList sizes, DType dtype);
OPDOCK_API Tensor allocate_tensor(IntList sizes, IntList strides, DType dtype);

/// Another tensor over `base`'s storage, checked against its bounds. The offset counts elements
/// from the start of the storage.
OPDOCK_API Tensor make_view(const RawTensor& base, IntList sizes, IntList strides, int64_t offset);
/// A contiguous one.
OPDOCK_API Tensor make_view(const RawTensor& base, IntList sizes, int64_t offset);

/// A tensor with no elements, on the default device. With no strides it is contiguous.
OPDOCK_API Tensor make_fake(SymIntList sizes, SymIntList strides, DType dtype);
/// A fake tensor over the storage of `base`, which may be real.
OPDOCK_API Tensor make_fake_view(const Tensor& base, SymIntList sizes, SymIntList strides,
                                 SymInt offset);

/// Gives a view that was just made a `TensorImpl::family` of its own.
OPDOCK_API Tensor start_family(Tensor view);

/// A number where an operator wants a tensor.
OPDOCK_API Tensor wrap(const Scalar& number);

/// The number that a tensor from `wrap` stands for. It records no guard.
OPDOCK_API Scalar wrapped_value(const RawTensor& number);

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

}  // namespace opdock
