// An expression as a tree. Opdock's own go to the C++ compiler as text, and need none.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opdock::codegen {

struct Syntax {
  enum class Kind : uint8_t {
    kNumber,
    kQuoted,
    kName,
    kCall,
    kMember,    ///< the object is the first operand
    kOperator,  ///< of one or two operands, or "?" with three
    kList,
  };

  Kind kind;
  std::string text;
  std::vector<Syntax> operands = {};
};

/// With C's precedence. Throws an Error with no place.
Syntax parse_syntax(std::string_view text);

}  // namespace opdock::codegen
