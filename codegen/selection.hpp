// Selective builds: the operators that a list leaves out keep their schemas and lose their code.
#pragma once

#include "emit.hpp"

namespace opdock::codegen {

/// Clears `built` in each entry that the operators named in `file` cannot reach through their
/// decompositions. The file has a full name on each line, and # starts a comment.
void select_operators(Library& library, const std::string& file);

/// The typed functions of an entry that is left out, which only say so.
void write_left_out(Lines& out, const Entry& entry);

}  // namespace opdock::codegen
