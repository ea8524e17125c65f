// Operators that plugins define. docs/custom_operators.md describes them.
#pragma once

#include <opdock/backend.hpp>

namespace opdock {

/// Defines the operators of a plugin's schemas, or throws. It appends each to `defined` at once, so
/// that the loader can take them back. The loader calls it on one thread at a time.
using SchemaInterpreter = void (*)(const Backend& plugin, const OpdockSchemas& schemas,
                                   std::vector<const Operator*>& defined);

/// The interpreter calls operators, so it lives above the runtime and announces itself.
OPDOCK_API void set_schema_interpreter(SchemaInterpreter interpreter);

/// For the generated C++ functions. It loads this thread's backends if that is still to do, and
/// throws if the operator is then unknown.
OPDOCK_API OPDOCK_IMMORTAL const Operator& require_plugin_operator(std::string_view plugin,
                                                                   std::string_view name);

}  // namespace opdock
