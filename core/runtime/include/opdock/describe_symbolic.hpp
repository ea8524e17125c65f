// Symbolic sizes as text. Nothing here records a guard.
#pragma once

#include <opdock/sym_int.hpp>

#include <iosfwd>
#include <string>

namespace opdock {

struct SymTerm;

/// "64*s0*s1 - 1"
OPDOCK_API std::string describe(SymInt size);
/// "s0 <= 512", for a guard or a step of arithmetic.
OPDOCK_API std::string describe(const SymTerm& term);
/// "[s0, 2]"
OPDOCK_API std::string describe_list(ListRef<SymInt> items);
/// "[s0, 2]", "2x3", "a vector of s0" or "a scalar".
OPDOCK_API std::string describe_shape(ListRef<SymInt> sizes);

OPDOCK_API std::ostream& operator<<(std::ostream& stream, SymInt size);

}  // namespace opdock
