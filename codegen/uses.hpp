// The operators that decompositions and derivatives call, which routing and selective builds read.
#pragma once

#include "schema.hpp"

namespace opdock::codegen {

/// Fills `uses`, `costliest` and `derivative_uses` in each entry, whose expressions have been
/// checked. A name that is no operator, or a cycle of decompositions, is a mistake. `known` are the
/// operators of another library that this one may call.
void resolve_uses(Library& library, const std::vector<const Entry*>& known = {});

}  // namespace opdock::codegen
