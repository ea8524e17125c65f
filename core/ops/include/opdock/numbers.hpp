#pragma once

#include <opdock/export.hpp>
#include <opdock/scalar.hpp>

namespace opdock {

/// The number itself, or an error if a tensor of this dtype cannot hold it. Rounding is no error.
OPDOCK_API Scalar representable(Scalar number, DType dtype);

}  // namespace opdock
