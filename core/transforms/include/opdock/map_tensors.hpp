// The tensors of a boxed call, those in lists included. A None in a list is skipped.
#pragma once

#include <opdock/operator.hpp>

namespace opdock {

/// Calls `visit(const Tensor&)` with each tensor that `value` holds.
template <class Visit>
void for_each_tensor(const ValueRef& value, const Visit& visit) {
  if (value.type() == Type::kTensor) visit(value.tensor());
  if (value.type() != Type::kTensorList) return;
  for (const Tensor& tensor : value.tensors()) {
    if (tensor.defined()) visit(tensor);
  }
}

/// `value` with each tensor replaced by `replace(const Tensor&)`.
template <class Replace>
Value map_tensors(const ValueRef& value, const Replace& replace) {
  if (value.type() == Type::kTensor) return Tensor(replace(value.tensor()));
  if (value.type() != Type::kTensorList) return Value(value);
  std::vector<Tensor> list;
  for (const Tensor& tensor : value.tensors()) {
    list.push_back(tensor.defined() ? replace(tensor) : Tensor());
  }
  return Value(TensorList(list));
}

/// A call's arguments with each tensor replaced. It converts to ListRef<ValueRef>, and borrows the
/// arguments that hold no tensor.
class MappedArguments {
 public:
  template <class Replace>
  MappedArguments(ListRef<ValueRef> args, const Replace& replace) : size_(args.size()) {
    for (size_t i = 0; i < size_; ++i) {
      refs_[i] = args[i];
      if (args[i].type() != Type::kTensor && args[i].type() != Type::kTensorList) continue;
      owners_[i] = map_tensors(args[i], replace);
      refs_[i] = owners_[i].ref();
    }
  }
  MappedArguments(const MappedArguments&) = delete;
  MappedArguments& operator=(const MappedArguments&) = delete;

  const ValueRef* data() const { return refs_; }
  size_t size() const { return size_; }
  const ValueRef& operator[](size_t i) const { return refs_[i]; }

 private:
  size_t size_;
  Value owners_[kMaxArguments];
  ValueRef refs_[kMaxArguments];
};

}  // namespace opdock
