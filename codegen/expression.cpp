#include "expression.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "types.hpp"

namespace opdock::codegen {
namespace {

bool in_name(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }
bool is_digit(unsigned char c) { return std::isdigit(c) != 0; }

std::string replace_tokens(std::string_view text, const std::map<std::string, std::string>& with) {
  std::string result;
  for (const std::string& token : split(text)) {
    result += with.contains(token) ? with.at(token) : token;
  }
  return result;
}

std::map<std::string, std::string> quoted_choices(const Entry& entry) {
  std::map<std::string, std::string> positions;
  for (const Parameter& parameter : entry.signature.parameters) {
    for (size_t i = 0; i < parameter.choices.size(); ++i) {
      const auto [at, fresh] =
          positions.emplace('"' + parameter.choices[i] + '"', fmt::to_string(i));
      if (!fresh && at->second != fmt::to_string(i)) {
        entry.place.fail(fmt::format("the choice {} has two positions; give it one", at->first));
      }
    }
  }
  return positions;
}

}  // namespace

std::vector<std::string> split(std::string_view text) {
  std::vector<std::string> tokens;
  while (!text.empty()) {
    size_t length = 1;
    if (text[0] == '"') {
      length = std::min(text.find('"', 1), text.size() - 1) + 1;
    } else if (in_name(text[0]) || text[0] == '.') {
      while (length < text.size() && in_name(text[length])) ++length;
    }
    tokens.emplace_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return tokens;
}

std::string fault_in(std::string_view text, const std::vector<std::string>& names) {
  int depth = 0;
  for (const std::string& token : split(text)) {
    const bool is_name = token[0] == '"' || (in_name(token[0]) && !is_digit(token[0]));
    if (is_name && std::ranges::find(names, token) == names.end()) {
      return fmt::format("unknown name \"{}\"; {}", token, suggest(token, names));
    }
    if (is_digit(token[0]) && token.find_first_not_of("0123456789e") != std::string::npos) {
      return fmt::format("\"{}\" is no number; a product needs its *", token);
    }
    if (!is_name && !in_name(token[0]) &&
        std::string_view(" .,(){}+-*/%<>=!&|^~?:").find(token[0]) == std::string_view::npos) {
      return fmt::format("\"{}\" has no place in an expression", token);
    }
    depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
    if (depth < 0) break;
  }
  return depth == 0 ? "" : "the parentheses do not match";
}

std::string identifier(const YamlNode& node, const char* what) {
  std::string text = node.text(what);
  if (is_digit(text[0]) || !std::ranges::all_of(text, in_name)) {
    node.fail(fmt::format("{} is \"{}\"; it must be a name of letters, digits and _", what, text));
  }
  return text;
}

std::vector<std::string> definition_parameters(const Entry& entry) {
  std::vector<std::string> names;
  for (const Parameter& parameter : entry.signature.parameters) {
    if (parameter.omitted) continue;
    names.push_back(parameter.holds_tensors() ? std::string(1, "xyz"[names.size()])
                                              : parameter.name);
  }
  return names;
}

void check_definition(const Entry& entry, const YamlNode& node) {
  std::vector<std::string> names = definition_parameters(entry);
  names.insert(names.end(), {"exp", "log", "sqrt", "sin", "cos", "tanh", "erf", "erfc", "floor",
                             "fmod", "pow", "atan2", "minimum", "maximum", "pi"});
  for (const auto& [quoted, position] : quoted_choices(entry)) names.push_back(quoted);
  if (const std::string fault = fault_in(entry.definition.text, names); !fault.empty()) {
    node.fail("in the definition, " + fault);
  }
}

std::string cpp_definition(const Entry& entry) {
  return replace_tokens(entry.definition.text, quoted_choices(entry));
}

std::map<std::string, std::string> formula_names(const Entry& entry) {
  std::map<std::string, std::string> names{{"out", "site.out"}};
  const std::vector<Parameter>& parameters = entry.signature.parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& p = parameters[i];
    if (p.optional) continue;
    if (p.type == Type::kTensor && entry.is_pointwise()) {
      names[std::string(1, "xyz"[i])] = fmt::format("site.elements[{}]", i);
    } else if (p.type == Type::kTensor) {
      names[p.name] = fmt::format("site.args[{}].tensor()", i);
    } else if (p.type == Type::kInt || p.type == Type::kFloat || p.type == Type::kScalar) {
      names[p.name] = fmt::format("site.number({})", i);
    }
  }
  return names;
}

std::string cpp_formula(const Entry& entry, const Snippet& formula) {
  return replace_tokens(formula.text, formula_names(entry));
}

void check_decomposition(const Entry& entry, std::vector<std::string> functions) {
  if (!entry.decompose || entry.decomposes_in_cpp()) return;
  for (const Parameter& parameter : entry.signature.parameters) functions.push_back(parameter.name);
  functions.insert(functions.end(), {"None", "true", "false"});
  if (const std::string fault = fault_in(entry.decompose.text, functions); !fault.empty()) {
    fail("{}:{}: in the decomposition, {}", entry.place.file(), entry.decompose.line, fault);
  }
}

std::string cpp_word(const std::string& token) {
  if (token == "None") return "std::nullopt";
  return token == "first" ? "std::get<0>" : token;
}

std::string cpp_decomposition(const Entry& entry) {
  const Signature& signature = entry.signature;
  if (entry.decomposes_in_cpp()) {
    return fmt::format("decompose::{}({})", signature.identifier(),
                       cpp_arguments(signature.parameters));
  }
  std::string text;
  for (const std::string& token : split(entry.decompose.text)) text += cpp_word(token);
  return text;
}

std::optional<std::string> outermost_call(const Entry& entry, std::string_view first) {
  const std::vector<std::string> tokens = split(entry.decompose.text);
  if (tokens.size() < 4 || tokens[1] != "(" || tokens[2] != first ||
      (tokens[3] != "," && tokens[3] != ")")) {
    return std::nullopt;
  }
  int depth = 0;
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    depth += static_cast<int>(tokens[i] == "(") - static_cast<int>(tokens[i] == ")");
    if (depth == 0) return std::nullopt;
  }
  return tokens[0];
}

}  // namespace opdock::codegen
