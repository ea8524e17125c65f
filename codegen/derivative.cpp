#include "derivative.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "expression.hpp"
#include "types.hpp"

namespace opdock::codegen {
namespace {

using Tokens = std::vector<std::string>;

bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

/// As `split` gives them, but `derive::f` is one token, and the last is empty.
Tokens tokens_of(const Formula& formula) {
  const Tokens parts = split(formula.expression.text);
  Tokens tokens;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0 && i + 2 < parts.size() && parts[i] == ":" && parts[i + 1] == ":") {
      i += 2;
      tokens.back() += "::" + parts[i];
    } else {
      tokens.push_back(parts[i]);
    }
  }
  tokens.emplace_back();
  return tokens;
}

/// An argument may have a function's name, as `min` does: only the function is followed by "(".
bool is_call(const Tokens& tokens, size_t i) {
  return tokens[i + 1] == "(" &&
         (std::isalpha(static_cast<unsigned char>(tokens[i][0])) != 0 || tokens[i][0] == '_');
}

std::vector<size_t> read_positions(const Entry& entry, const YamlNode& key) {
  const std::vector<Parameter>& parameters = entry.signature.parameters;
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);
  std::vector<size_t> positions;
  for (const std::string& name : split(key.text("an argument"))) {
    if (name == "," || name == " ") continue;
    if (!contains(names, name)) {
      key.fail(fmt::format("unknown argument \"{}\"; {}", name, suggest(name, names)));
    }
    positions.push_back(static_cast<size_t>(std::ranges::find(names, name) - names.begin()));
    const Parameter& parameter = parameters[positions.back()];
    if (parameter.type != Type::kTensor) {
      key.fail(
          fmt::format("\"{}\" is {}; only a Tensor has a formula", name, parameter.written_type));
    }
  }
  if (positions.empty()) key.fail("name the arguments whose gradients the formula gives");
  return positions;
}

std::string fault_in_formula(const Entry& entry, const Formula& formula,
                             const std::vector<std::string>& functions,
                             const std::vector<std::string>& spaces) {
  std::vector<std::string> values{gradient_name(entry), "None", "true", "false"};
  for (const Parameter& parameter : entry.signature.parameters) values.push_back(parameter.name);
  for (const auto& [name, position] : result_names(entry)) values.push_back(name);
  if (formula.gives.size() > 1) values.emplace_back("wanted");

  const Tokens tokens = tokens_of(formula);
  std::string without_functions;
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    const std::string& token = tokens[i];
    if (!is_call(tokens, i)) {
      without_functions += token;
    } else if (const size_t colons = token.find("::"); colons != std::string::npos) {
      const std::string space = token.substr(0, colons);
      if (!contains(spaces, space)) {
        return fmt::format("unknown namespace \"{}\"; {}", space, suggest(space, spaces));
      }
    } else if (!contains(functions, token)) {
      return fmt::format("unknown function \"{}\"; {}", token, suggest(token, functions));
    }
  }
  if (formula.gives.size() == 1 && contains(tokens, "wanted") && !contains(values, "wanted")) {
    return "`wanted` is for a formula of several arguments";
  }
  return fault_in(without_functions, values);
}

}  // namespace

std::optional<std::vector<Formula>> read_derivative(const Entry& entry, const YamlNode& node) {
  if (!node) return std::nullopt;
  std::vector<Formula> formulas;
  std::vector<size_t> given;
  for (const auto& [key, value] : node.entries("derivative")) {
    if (entry.signature.results == 0 || entry.signature.result_alias == Alias::kWritten) {
      key.fail("only a new result has formulas; an in-place variant uses its plain operator's");
    }
    formulas.push_back(
        {read_positions(entry, key), {one_line(value.text("the formula")), value.line()}});
    for (const size_t position : formulas.back().gives) {
      if (std::ranges::count(given, position) > 0) {
        key.fail(fmt::format("\"{}\" has two formulas", entry.signature.parameters[position].name));
      }
      given.push_back(position);
    }
  }
  return formulas;
}

void check_derivative(const Entry& entry, const std::vector<std::string>& functions,
                      const std::vector<std::string>& spaces) {
  if (!entry.derivative) return;
  for (const Formula& formula : *entry.derivative) {
    const std::string fault = fault_in_formula(entry, formula, functions, spaces);
    if (fault.empty()) continue;
    fail("{}:{}: in the derivative, {}", entry.place.file(), formula.expression.line, fault);
  }
}

std::string gradient_name(const Entry& entry) {
  const bool taken = std::ranges::count(entry.signature.parameters, "grad", &Parameter::name) > 0;
  return taken ? "grad_result" : "grad";
}

Use use_of(const Formula& formula, std::string_view name) {
  const Tokens tokens = tokens_of(formula);
  Use most = Use::kNone;
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (tokens[i] != name || is_call(tokens, i)) continue;
    const std::string& next = tokens[i + 1];
    Use use = Use::kValue;
    if (contains({".sym_strides", ".sym_storage_offset"}, next)) use = Use::kLayout;
    if (contains({".sym_sizes", ".sym_size", ".sym_numel", ".dim", ".dtype", ".defined"}, next)) {
      use = Use::kSizes;
    }
    most = std::max(most, use);
  }
  return most;
}

std::vector<std::pair<std::string, size_t>> result_names(const Entry& entry) {
  std::vector<std::pair<std::string, size_t>> names{{"result", 0}};
  if (entry.outputs.size() == 1) return names;
  for (size_t i = 0; i < entry.outputs.size(); ++i) names.emplace_back(entry.outputs[i], i);
  return names;
}

bool calls_cpp(const Formula& formula) {
  return std::ranges::any_of(
      tokens_of(formula), [](const std::string& token) { return token.starts_with("derive::"); });
}

std::string cpp_derivative(const Formula& formula) {
  const Tokens tokens = tokens_of(formula);
  std::string text;
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    const std::string word = cpp_word(tokens[i]);
    text += is_call(tokens, i) && word == tokens[i] ? "opdock::" + word : word;
  }
  return text;
}

}  // namespace opdock::codegen
