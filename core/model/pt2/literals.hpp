// The small values of PyTorch's export schema.
#pragma once

#include <opdock/ir/graph.hpp>

#include "json.hpp"

namespace opdock::pt2 {

/// Empty for a dtype that Opdock does not have.
std::optional<DType> known_dtype(const Json& code);
/// PyTorch's name for such a dtype.
std::string foreign_dtype_name(const Json& code);

/// Whether a TensorMeta has a size, a stride or an offset that is an expression.
bool is_symbolic(const Json& meta);
ir::TensorMeta read_meta(const Json& meta);

/// The member of an Argument union that refers to no tensor. Every device becomes the default one.
Value read_literal(const Json& member);

}  // namespace opdock::pt2
