#include <opdock/call/operand.hpp>
#include <opdock/device.hpp>
#include <opdock/ops.hpp>

#include "device_copy.hpp"

namespace opdock::shape {

void Operand<RawTensor>::convert(DType dtype) {
  if (abi_->numel != 1) {
    converted_ = _to_copy(*given_, dtype);
    abi_ = &converted_.abi();
    return;
  }
  if (!given_->is_on_host()) {
    // Not through the operator `copy`, whose shape rule converts one element by coming here.
    // The call's device converts it, since a copy may be on its way to one that has the dtype.
    converted_ = allocate_tensor(given_->sizes(), {}, dtype, default_device());
    call::launch_copy(converted_, *given_);
    abi_ = &converted_.abi();
    return;
  }
  Scalar::load(given_->address(), given_->dtype()).store(&element_, dtype);
  element_storage_ = {sizeof(OpdockStorage), 0, 0, 0, sizeof element_};
  own_ = *abi_;
  own_.dl.data = &element_;
  own_.dl.byte_offset = 0;
  own_.dl.dtype = to_dlpack(dtype);
  own_.storage = &element_storage_;
  abi_ = &own_;
}

void Operand<RawTensor>::broadcast(IntList sizes) {
  const DLTensor& from = abi_->dl;
  const size_t added = sizes.size() - static_cast<size_t>(from.ndim);
  int64_t numel = 1;
  for (size_t d = 0; d < sizes.size(); ++d) {
    sizes_[d] = sizes[d];
    strides_[d] = d >= added && from.shape[d - added] == sizes[d] ? from.strides[d - added] : 0;
    numel = checked_mul(numel, sizes[d]);
  }
  if (abi_ != &own_) own_ = *abi_;
  if (numel != own_.numel) own_.flags &= ~uint32_t{OPDOCK_TENSOR_CONTIGUOUS};
  own_.numel = numel;
  own_.dl.ndim = static_cast<int32_t>(sizes.size());
  own_.dl.shape = sizes_;
  own_.dl.strides = strides_;
  abi_ = &own_;
}

OperandList<RawTensor>::OperandList(TensorList given) : size_(given.size()) {
  if (size_ > kMaxRank) fail("a list of {} tensors is too long; the limit is {}", size_, kMaxRank);
  for (size_t i = 0; i < size_; ++i) new (&operands_[i]) Operand<RawTensor>(given[i]);
}

}  // namespace opdock::shape
