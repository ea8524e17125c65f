// Operators that are defined at run time.
#pragma once

#include <opdock/operator.hpp>

namespace opdock {

/// Throws if the signature is wrong or its name is taken. One that comes back from the same
/// place after its end gets the Operator that it had.
const Operator& start_definition(std::string_view space, std::string_view signature,
                                 const std::string& origin);

/// Frees the name. The Operator lives on, since calls and graphs may hold it, and refuses calls.
void end_definition(const Operator& op);

}  // namespace opdock
