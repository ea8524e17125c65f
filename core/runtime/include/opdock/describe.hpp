// Tensors and their parts as text.
#pragma once

#include <opdock/tensor.hpp>

#include <iosfwd>
#include <string>

namespace opdock {

/// "2x3", "a vector of 4" or "a scalar".
OPDOCK_API std::string describe_shape(IntList sizes);
/// "[1, 2]"
OPDOCK_API std::string describe_list(IntList items);
/// "float32[2, 3]"
OPDOCK_API std::string describe(const RawTensor& tensor);
OPDOCK_API std::string describe(const Scalar& scalar);
/// "float32, float64"
OPDOCK_API std::string describe(DTypeSet dtypes);

/// The dtype, the shape and the first elements.
OPDOCK_API std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace opdock
