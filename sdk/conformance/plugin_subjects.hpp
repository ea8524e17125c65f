// The cases and tolerances of the operators that plugins define, interpreted from their schemas.
#pragma once

#include <opdock/operator.hpp>

namespace opdock::conformance {

/// Makes a subject of each such operator that can have a kernel, among the open plugins'.
void add_plugin_subjects();

/// Whether the reference can run all of these: it has a plugin's operator only by its
/// decomposition.
bool have_oracles(ListRef<const Operator*> operators);

}  // namespace opdock::conformance
