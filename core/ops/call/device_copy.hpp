// The copies that the core makes around kernels. They pass no key and count no write. Each takes
// two tensors of one shape that do not overlap.
#pragma once

#include <opdock/tensor.hpp>

namespace opdock::call {

/// Routes aten::copy.
void launch_copy(const RawTensor& to, const RawTensor& from);

/// Makes the copy if it leads from one device to another. False if it is for `to`'s own kernel.
bool copy_across(const OpdockTensor& to, const OpdockTensor& from);

/// For tensors whose layout the device's `copy` cannot take. It gathers and scatters their
/// elements.
void copy_by_index(const Tensor& to, const Tensor& from);

}  // namespace opdock::call
