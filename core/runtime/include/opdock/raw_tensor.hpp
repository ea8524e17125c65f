// A tensor's structs, and the way that the path to a kernel reads them.
#pragma once

#include <opdock/attachment.hpp>
#include <opdock/dtype.hpp>
#include <opdock/placement.hpp>
#include <opdock/sym_int.hpp>

#include <atomic>

namespace opdock {

/// A tensor's memory. It starts a block that also holds the first TensorImpl over it and, when they
/// are few, the elements: a small tensor is one allocation.
struct Storage {
  /// Among the ABI's flags. The storage then has an attachment for kBackend that says where it is.
  static constexpr uint32_t kOnDevice = 1U << 31U;

  OpdockStorage abi;
  std::atomic<uint32_t> references;
  uint16_t block_bytes;
  bool read_only;
  KeySet keys;                                   ///< every tensor over it carries these
  void (*release)(void* context, size_t bytes);  ///< null when the elements lie in the block
  void* context;
  Attachments attachments = {};

  Attachment* attachment(Key key) const { return attachments.find(key); }
  void attach(std::unique_ptr<Attachment> attachment) { attachments.add(std::move(attachment)); }
};

/// Starts with the ABI's view of it, so that a kernel call converts nothing. Its sizes and strides
/// follow it in memory. In a symbolic tensor those are the example's, and after them come the
/// sizes, the strides, the offset and the number of elements as SymInt.
struct TensorImpl {
  OpdockTensor abi;
  std::atomic<uint32_t> references;
  KeySet keys;
  DType dtype;
  bool wrapped_number = false;
  bool symbolic = false;
  uint32_t block_bytes = 0;  ///< 0 when it lies in its storage's block
  /// A view has its base's. `detach` starts another, which shares no history for autograd.
  uint32_t family = 0;
  Attachments attachments = {};
};

/// A tensor's metadata as plain numbers, with no check and no ownership. For a symbolic tensor they
/// are the example's, and reading them records no guard.
class RawTensor {
 public:
  /// The type of a size, for code that also serves symbolic tensors.
  using Int = int64_t;

  bool defined() const { return impl_ != nullptr; }
  bool is_same(const RawTensor& other) const { return impl_ == other.impl_; }

  DType dtype() const { return impl_->dtype; }
  bool is_on_host() const { return (storage().abi.flags & Storage::kOnDevice) == 0; }
  Device device() const { return is_on_host() ? kHost : other_device(); }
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

  // These serve every tensor, and record no guard.
  SymIntList sym_sizes() const { return {geometry(), rank()}; }
  SymIntList sym_strides() const { return {geometry() + rank(), rank()}; }
  SymInt sym_size(int64_t d) const { return geometry()[checked(d)]; }
  SymInt sym_stride(int64_t d) const { return geometry()[dim() + checked(d)]; }
  SymInt sym_storage_offset() const {
    return is_symbolic() ? geometry()[2 * rank()] : storage_offset();
  }
  SymInt sym_numel() const { return is_symbolic() ? geometry()[(2 * rank()) + 1] : abi().numel; }

  /// Whether it stands for a plain number, and so promotes like one.
  bool is_wrapped_number() const { return impl_->wrapped_number; }
  /// Whether it has metadata and no elements.
  bool is_fake() const { return impl_->keys.has(Key::kFake); }
  /// Whether a size, a stride or the offset is an expression. Such a tensor is fake.
  bool is_symbolic() const { return impl_->symbolic; }

  bool shares_storage(const RawTensor& other) const { return abi().storage == other.abi().storage; }
  /// How many operators have written to this tensor or to another over its storage.
  uint64_t version() const {
    return std::atomic_ref(storage().abi.version).load(std::memory_order_relaxed);
  }
  bool is_read_only() const { return storage().read_only; }
  bool is_constant() const { return (storage().abi.flags & OPDOCK_STORAGE_CONSTANT) != 0; }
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

  /// The features that see the calls that it is an argument of.
  KeySet keys() const { return impl_->keys | storage().keys; }
  Attachment* attachment(Key key) const { return impl_->attachments.find(key); }
  void attach(std::unique_ptr<Attachment> attachment) const {
    impl_->attachments.add(std::move(attachment));
  }

  /// The first element of a tensor in host memory that is not fake.
  void* address() const { return opdock_host_data(&abi()); }
  TensorImpl* impl() const { return impl_; }
  const OpdockTensor& abi() const { return impl_->abi; }
  Storage& storage() const {
    return *reinterpret_cast<Storage*>(const_cast<OpdockStorage*>(abi().storage));
  }

 protected:
  RawTensor() = default;
  explicit RawTensor(TensorImpl* impl) : impl_(impl) {}

  bool guarded_is_contiguous() const {
    return is_symbolic() ? symbolic_is_contiguous() : is_contiguous();
  }

  int64_t checked(int64_t d) const {
    if (d < -dim() || d >= dim()) fail_dim(d);
    return d < 0 ? d + dim() : d;
  }

  TensorImpl* impl_ = nullptr;

 private:
  size_t rank() const { return static_cast<size_t>(dim()); }
  const SymInt* geometry() const {
    return reinterpret_cast<const SymInt*>(abi().dl.shape) + (is_symbolic() ? 2 * rank() : 0);
  }

  OPDOCK_API Device other_device() const;
  OPDOCK_API bool symbolic_is_contiguous() const;
  [[noreturn, gnu::cold]] OPDOCK_API void fail_dim(int64_t d) const;
  [[noreturn, gnu::cold]] OPDOCK_API void fail_read_only() const;
};

}  // namespace opdock
