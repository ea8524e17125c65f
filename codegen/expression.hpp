// The expressions in a schema. They are a small part of C++: names, numbers, operators and calls.
#pragma once

#include "schema.hpp"

namespace opdock::codegen {

/// Names, numbers, quoted words, members such as `.dtype`, and single other characters. Joined,
/// they give the text again.
std::vector<std::string> split(std::string_view text);
/// What is wrong with an expression that may use these names, or nothing.
std::string fault_in(std::string_view text, const std::vector<std::string>& names);

/// The node's text, which must be a name.
std::string identifier(const YamlNode& node, const char* what);

/// The names that a definition gives the kernel's arguments: x, y and z for the tensors.
std::vector<std::string> definition_parameters(const Entry& entry);
void check_definition(const Entry& entry, const YamlNode& node);
/// With each choice in quotes replaced by its position.
std::string cpp_definition(const Entry& entry);

/// The names that a tolerance's `scale` and `terms` may use, each with its C++ in terms of a
/// conformance::Site called `site`.
std::map<std::string, std::string> formula_names(const Entry& entry);
std::string cpp_formula(const Entry& entry, const Snippet& formula);

/// A token of a decomposition or a derivative, as C++ spells it.
std::string cpp_word(const std::string& token);

/// `functions` are the names that it may call.
void check_decomposition(const Entry& entry, std::vector<std::string> functions);
std::string cpp_decomposition(const Entry& entry);

/// The function, if the decomposition is one call whose first argument is `first`.
std::optional<std::string> outermost_call(const Entry& entry, std::string_view first);

}  // namespace opdock::codegen
