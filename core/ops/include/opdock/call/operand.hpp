#pragma once

#include <opdock/shape/spec.hpp>

namespace opdock::shape {

/// Broadcasting, and casting a single element, take no allocation: the kernel gets a description
/// that lives here.
template <>
class Operand<RawTensor> {
 public:
  Operand(const Tensor& given)
      : given_(&given), abi_(reinterpret_cast<const OpdockTensor*>(given.impl())) {}
  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;

  const RawTensor& operator*() const { return *given_; }
  const RawTensor* operator->() const { return given_; }
  /// Null if the argument is absent.
  const OpdockTensor* abi() const { return abi_; }

  void cast(DType dtype) {
    if (dtype != given_->dtype()) convert(dtype);
  }
  void expand(IntList sizes) {
    if (sizes != (*this)->sizes()) broadcast(sizes);
  }

 private:
  OPDOCK_API void convert(DType dtype);
  OPDOCK_API void broadcast(IntList sizes);

  const Tensor* given_;
  const OpdockTensor* abi_;
  Tensor converted_;
  // Unset until they are needed.
  OpdockTensor own_;
  OpdockStorage element_storage_;
  int64_t element_;
  int64_t sizes_[kMaxRank];
  int64_t strides_[kMaxRank];
};

template <>
class OperandList<RawTensor> {
 public:
  OPDOCK_API OperandList(TensorList given);
  OperandList(const OperandList&) = delete;
  OperandList& operator=(const OperandList&) = delete;
  ~OperandList() {
    for (size_t i = 0; i < size_; ++i) operands_[i].~Operand();
  }

  size_t size() const { return size_; }
  Operand<RawTensor>& operator[](size_t i) { return operands_[i]; }
  OpdockTensors abi() {
    for (size_t i = 0; i < size_; ++i) abi_[i] = operands_[i].abi();
    return {abi_, static_cast<int64_t>(size_)};
  }

 private:
  size_t size_;
  const OpdockTensor* abi_[kMaxRank];
  // A union, so that only the first `size_` are made.
  union {
    Operand<RawTensor> operands_[kMaxRank];
  };
};

}  // namespace opdock::shape
