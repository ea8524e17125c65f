// Giving a decomposition's result the form that the kernel's has, which a later view may rely on.
#pragma once

#include <opdock/ops.hpp>
#include <opdock/shape/symbolic.hpp>

namespace opdock::decompose {

using Promise = shape::Spec<shape::Symbolic>;

/// `value`, which must be new, with the promised sizes, dtype and layout. That is contiguous or
/// channels-last. None gives a result with no elements.
inline Tensor as_promised(const Promise& promise, const Tensor& value) {
  if (!value.defined()) return empty(promise.sizes, promise.dtype);
  const MemoryFormat channels_last =
      promise.sizes.size() == 4 ? MemoryFormat::kChannelsLast : MemoryFormat::kChannelsLast3d;
  const MemoryFormat format = promise.strides.empty() ? MemoryFormat::kContiguous : channels_last;
  const Tensor shaped = opdock::reshape(value, promise.sizes);
  if (shaped.dtype() == promise.dtype &&
      SymInt::always(SymOp::kEq, shaped.sym_storage_offset(), 0)) {
    return opdock::contiguous(shaped, format);
  }
  return opdock::_to_copy(shaped, promise.dtype, std::nullopt, std::nullopt, std::nullopt, false,
                          format);
}

}  // namespace opdock::decompose
