// What Opdock can and cannot run of an exported program.
#pragma once

#include <opdock/operator.hpp>

#include "json.hpp"

namespace opdock::pt2 {

/// From "torch.ops.aten.relu.default" to "aten::relu".
std::string operator_name(std::string_view target);

/// Whether the node only sets a mode that makes no difference here, and calls a graph within it.
bool is_inlined(const Json& node);

/// Throws one error that lists every operator and feature that the program needs and Opdock lacks.
/// It also bounds the nesting of graphs.
void require_supported(const Json& program);

}  // namespace opdock::pt2
