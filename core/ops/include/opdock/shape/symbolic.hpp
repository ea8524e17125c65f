// The tensor type that shape rules take when sizes may be expressions.
#pragma once

#include <opdock/shape/spec.hpp>

#include <vector>

namespace opdock::shape {

/// Any tensor, with its sizes as SymInt. It does not own the tensor.
class Symbolic : public RawTensor {
 public:
  using Int = SymInt;

  Symbolic(const Tensor& tensor) : RawTensor(tensor) {}

  ListRef<SymInt> sizes() const { return sym_sizes(); }
  ListRef<SymInt> strides() const { return sym_strides(); }
  SymInt size(int64_t d) const { return sym_size(d); }
  SymInt stride(int64_t d) const { return sym_stride(d); }
  SymInt storage_offset() const { return sym_storage_offset(); }
  SymInt numel() const { return sym_numel(); }
  bool is_contiguous() const {
    if (!is_symbolic()) return RawTensor::is_contiguous();
    const LayoutOnlyGuards layout;
    return guarded_is_contiguous();
  }
};

/// No kernel follows, so there is nothing to adapt.
template <>
class Operand<Symbolic> {
 public:
  Operand(const Tensor& given) : given_(given) {}

  const Symbolic& operator*() const { return given_; }
  const Symbolic* operator->() const { return &given_; }
  void cast(DType /*dtype*/) {}
  void expand(ListRef<SymInt> /*sizes*/) {}

 private:
  Symbolic given_;
};

template <>
class OperandList<Symbolic> {
 public:
  OperandList(TensorList given) : operands_(given.begin(), given.end()) {}

  size_t size() const { return operands_.size(); }
  Operand<Symbolic>& operator[](size_t i) { return operands_[i]; }

 private:
  std::vector<Operand<Symbolic>> operands_;
};

}  // namespace opdock::shape
