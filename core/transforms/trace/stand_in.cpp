#include "stand_in.hpp"

#include <opdock/device.hpp>
#include <opdock/fake.hpp>
#include <opdock/size_mode.hpp>

namespace opdock::tracing {
namespace {

Tensor view_like(const Tensor& base, const RawTensor& example, SymIntList sizes) {
  const StackTop<SizeMode> unseen(thread_state.size_modes, nullptr);
  const SymDims strides =
      sizes.is_symbolic() ? strides_like(example, sizes) : SymDims(SymIntList(example.strides()));
  return make_fake_view(base, sizes, strides, example.storage_offset());
}

}  // namespace

Tensor alias_of(const Tensor& tensor) {
  if (tensor.is_wrapped_number()) return wrap(wrapped_value(tensor));
  if (!tensor.is_fake()) {
    return make_view(tensor, tensor.sizes(), tensor.strides(), tensor.storage_offset());
  }
  return make_fake_view(tensor, tensor.sym_sizes(), tensor.sym_strides(),
                        tensor.sym_storage_offset());
}

Tensor fake_view_like(const Tensor& example, SymIntList sizes) {
  return view_like(example, example, sizes);
}

Tensor fake_like(const Tensor& example, SymIntList sizes) {
  const auto extent =
      static_cast<int64_t>(example.storage().abi.bytes) / element_size(example.dtype());
  const UseDevice there(example.device());
  return view_like(make_fake(extent, {}, example.dtype()), example, sizes);
}

Tensor example_of(const ir::TensorMeta& meta) {
  if (meta.wrapped_number) return wrap(Scalar(1).rounded_to(meta.dtype));
  const StackTop<SizeMode> unseen(thread_state.size_modes, nullptr);
  const UseDevice there(meta.device);
  return make_fake(meta.sizes, meta.strides, meta.offset, meta.dtype);
}

}  // namespace opdock::tracing
