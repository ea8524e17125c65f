// The operators of the nodes that compute sizes. They expand above every key, into SymInt's own
// arithmetic, so only size modes see them.
#pragma once

#include <opdock/operator.hpp>

namespace opdock::ir {

/// `aten::sym_size.int(Tensor self, int dim) -> SymInt`
OPDOCK_API const Operator& sym_size_operator();

/// `sym::add(SymInt a, SymInt b) -> SymInt`, and likewise sub, mul, floordiv, mod, min and max.
/// Null for a comparison, which is a guard and no node.
OPDOCK_API const Operator* size_operator(SymOp op);

/// Whether it is one of the above.
OPDOCK_API bool is_size_operator(const Operator& op);

}  // namespace opdock::ir
