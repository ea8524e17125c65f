// How the schema language is spelled in C++ and in C.
#pragma once

#include "schema.hpp"

namespace opdock::codegen {

/// The enumerator, as in "Type::kIntList".
std::string type_constant(Type type);

std::string cpp_type(const Parameter& parameter);
std::string cpp_result(const Signature& signature);
/// "opdock" for ATen's operators, and a namespace inside it for others.
std::string cpp_namespace(const Signature& signature);
/// "const Tensor& self, int64_t dim"
std::string cpp_parameters(const std::vector<Parameter>& parameters);
/// "self, dim"
std::string cpp_arguments(const std::vector<Parameter>& parameters);
/// The default as a C++ initialiser.
std::string cpp_default(const Parameter& parameter);

// The functions that stand beside an operator's own, with its arguments in the schema's order. A
// name is empty if there is no such function.
/// The decomposition.
std::string expand_function(const Entry& entry, const Overload& overload);
/// The shape rule, on fake tensors.
std::string infer_function(const Entry& entry, const Overload& overload);

struct KernelParameter {
  std::string name;
  std::string c_type;
  std::string plugin_type;  ///< in the C++ layer
};

/// What follows the call in an entry's kernel: the arguments that it gets, then its outputs.
std::vector<KernelParameter> kernel_parameters(const Entry& entry);
/// "(OpdockCall* call, const OpdockTensor* self, ...)"
std::string kernel_signature(const Entry& entry);
uint64_t kernel_hash(const Entry& entry);

/// Text that is safe in a `//` comment.
std::string one_line(std::string_view text);

}  // namespace opdock::codegen
