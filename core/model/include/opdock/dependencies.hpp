// Which operators a program can reach, for selective builds.
#pragma once

#include <opdock/model.hpp>
#include <opdock/operator.hpp>

namespace opdock {

/// Whether it is a view, `copy`, or a composite of only those. Such operators need not be in a
/// Schema's `uses`, and every build has them.
OPDOCK_API bool only_moves_data(const Operator& op);

/// The operators of the model's own nodes, but for those that compute sizes.
OPDOCK_API std::vector<const Operator*> operators_of(const Model& model);

/// All that calls of `roots` may call on any backend, sorted by name: through decompositions, the
/// core's own copies and, if asked, derivatives of any order. A variant counts as its plain
/// operator.
OPDOCK_API std::vector<const Operator*> reachable_operators(ListRef<const Operator*> roots,
                                                            bool derivatives = false);

}  // namespace opdock
