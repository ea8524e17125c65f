// The cases that make_pytorch_values.py recorded: one file for each family, one JSON object a line.
//
//   op        the operator, without "aten::"
//   args      in the schema's order
//   results   PyTorch's tensors, or else
//   refused   why PyTorch gave none
//   within    [relative, absolute] tolerance; without it, floats must be identical
//   gradients of the first result, by argument, in row-major order; `gradients_within` bounds them
//
// A tensor is {DTYPE: values, sizes, strides, offset, view_of}, and is contiguous if it has no
// strides. `view_of` is the first argument that has the same storage. An argument's values fill its
// storage, repeating as needed. A result's are its elements in row-major order, or null if they are
// unspecified. NaN and the infinities are strings.
#pragma once

#include <opdock/operator.hpp>

#include <filesystem>
#include <nlohmann/json.hpp>

namespace opdock::test {

using Json = nlohmann::json;

/// The committed recording, unless OPDOCK_PYTORCH_VALUES names another.
std::filesystem::path recording_folder();
std::vector<std::string> recorded_families();
std::vector<Json> recorded_cases(const std::string& family);

std::string operator_name(const Json& recorded);
DType dtype_in(const Json& tensor);
Scalar number_in(const Json& number);
Dims sizes_in(const Json& tensor);
Dims strides_in(const Json& tensor);

/// New tensors and other values for a call.
std::vector<Value> arguments_of(const Json& recorded, const Operator& op);

}  // namespace opdock::test
