// The formulas under `derivative`, and what each reads.
#pragma once

#include "schema.hpp"

namespace opdock::codegen {

/// For an entry that is complete but for them. Empty if the key is absent.
std::optional<std::vector<Formula>> read_derivative(const Entry& entry, const YamlNode& node);

/// `functions` are the names that it may call, and `spaces` the namespaces that a name may start
/// with.
void check_derivative(const Entry& entry, const std::vector<std::string>& functions,
                      const std::vector<std::string>& spaces);

/// "grad", unless an argument has that name.
std::string gradient_name(const Entry& entry);

/// How much of a value a formula needs. Each includes those before it.
enum class Use : uint8_t { kNone, kSizes, kLayout, kValue };

Use use_of(const Formula& formula, std::string_view name);

/// The names of the results, each with its position.
std::vector<std::pair<std::string, size_t>> result_names(const Entry& entry);

bool calls_cpp(const Formula& formula);
std::string cpp_derivative(const Formula& formula);

}  // namespace opdock::codegen
