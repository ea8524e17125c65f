// The generated code that runs a shape rule. Each function adds to `out`, which becomes `file`.
#pragma once

#include "emit.hpp"

namespace opdock::codegen {

/// `run_NAME`, which serves an operator and its variants: `into` is the tensor that an in-place or
/// `out=` call writes to, and null otherwise.
void write_kernel_call(Lines& out, const Entry& entry, const std::string& file);

/// The statements of a view's typed function.
void write_view_call(Lines& out, const Entry& entry, const std::string& file);

/// The function that `infer_function` names.
void write_inference(Lines& out, const Entry& entry, const std::string& file);

}  // namespace opdock::codegen
