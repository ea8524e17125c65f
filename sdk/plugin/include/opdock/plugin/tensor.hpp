// The argument types of a C++ kernel. Each wraps its C form and is passed by value.
#pragma once

#include <opdock/plugin/dtype.hpp>

namespace opdock::plugin {

inline constexpr int kMaxRank = OPDOCK_MAX_RANK;

class Ints {
 public:
  using Abi = OpdockInts;
  Ints(Abi abi) : abi_(abi) {}
  Ints(const int64_t* data, int64_t size) : abi_{data, size} {}

  int64_t size() const { return abi_.size; }
  int64_t operator[](int64_t i) const { return abi_.data[i]; }
  const int64_t* begin() const { return abi_.data; }
  const int64_t* end() const { return abi_.data + abi_.size; }

 private:
  Abi abi_;
};

/// A number at full width. False if it is an optional argument that is absent.
class Scalar {
 public:
  using Abi = OpdockScalar;
  Scalar(Abi abi) : abi_(abi) {}

  explicit operator bool() const { return abi_.kind != OPDOCK_NONE; }
  bool is_floating() const { return abi_.kind == OPDOCK_FLOAT; }
  template <class T>
  T as() const {
    return is_floating() ? static_cast<T>(abi_.as.f) : static_cast<T>(abi_.as.i);
  }

 private:
  Abi abi_;
};

/// A tensor to read. False if it is an optional argument that is absent.
class In {
 public:
  using Abi = const OpdockTensor*;
  In(Abi abi) : abi_(abi) {}

  explicit operator bool() const { return abi_ != nullptr; }
  const OpdockTensor& abi() const { return *abi_; }

  DType dtype() const { return from_dlpack(abi_->dl.dtype); }
  int64_t dim() const { return abi_->dl.ndim; }
  int64_t numel() const { return abi_->numel; }
  Ints sizes() const { return {abi_->dl.shape, dim()}; }
  Ints strides() const { return {abi_->dl.strides, dim()}; }
  /// A negative `d` counts from the end.
  int64_t size(int64_t d) const { return abi_->dl.shape[d < 0 ? d + dim() : d]; }
  int64_t stride(int64_t d) const { return abi_->dl.strides[d < 0 ? d + dim() : d]; }
  bool is_contiguous() const { return (abi_->flags & OPDOCK_TENSOR_CONTIGUOUS) != 0; }
  bool is_constant() const { return (abi_->storage->flags & OPDOCK_STORAGE_CONSTANT) != 0; }

  /// The first element, for a tensor in host memory.
  template <class T = void>
  const T* data() const {
    return static_cast<const T*>(opdock_host_data(abi_));
  }

 private:
  Abi abi_;
};

/// A tensor to fill.
class Out : public In {
 public:
  using In::In;

  template <class T = void>
  T* data() const {
    return static_cast<T*>(opdock_host_data(&abi()));
  }
};

class InList {
 public:
  using Abi = OpdockTensors;
  InList(Abi abi) : abi_(abi) {}

  int64_t size() const { return abi_.size; }
  In operator[](int64_t i) const { return abi_.data[i]; }

 private:
  Abi abi_;
};

}  // namespace opdock::plugin
