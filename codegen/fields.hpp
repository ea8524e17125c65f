// Values that several parts of an entry read in the same way. A mistake throws at its node.
#pragma once

#include "schema.hpp"

namespace opdock::codegen {

using Fields = std::map<std::string, YamlNode>;

/// The position of a node's text among `choices`.
size_t choice(const YamlNode& node, const char* what, const std::vector<std::string>& choices);

/// Empty if the key is absent.
Snippet snippet(const Fields& fields, const char* key);

DTypeSet read_dtypes(const YamlNode& list);

}  // namespace opdock::codegen
