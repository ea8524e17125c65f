// ATen's notation for signatures.
#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "schema.hpp"
#include "types.hpp"

namespace opdock::codegen {
namespace {

constexpr std::string_view kGeneratedNames[] = {"call",    "error",   "inputs", "into",
                                                "keys",    "pin",     "result", "result0",
                                                "result1", "result2", "spec"};

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Signature signature() {
    Signature result;
    result.space = word("a namespace");
    expect("::");
    result.function = word("the operator's name");
    if (accept(".")) result.overload = word("the overload's name");
    expect("(");
    bool keyword_only = false;
    for (bool first = true; !accept(")"); first = false) {
      if (!first) expect(",");
      if (accept("*")) {
        keyword_only = true;
        continue;
      }
      result.parameters.push_back(parameter());
      result.parameters.back().keyword_only = keyword_only;
    }
    expect("->");
    results(result);
    if (!accept("") || !rest_.empty()) stop("the end");
    return result;
  }

 private:
  Parameter parameter() {
    Parameter result;
    const std::string base = word("a type");
    result.written_type = base;
    if (base == "Tensor") result.alias = alias();
    const std::string_view from = rest_;
    bool optional_items = accept("?");
    const bool list = accept("[");
    if (list) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of("0123456789"), rest_.size()));
      expect("]");
    }
    result.optional = list ? accept("?") : std::exchange(optional_items, false);
    result.written_type += from.substr(0, from.size() - rest_.size());
    std::erase(result.written_type, ' ');
    result.type = type_named(base, list);
    if ((optional_items && result.type != Type::kTensorList) ||
        (result.optional && result.type == Type::kTensorList)) {
      fail("the type {} is not supported", result.written_type);
    }
    result.name = word("the argument's name");
    if (accept("=")) result.default_value = literal();
    return result;
  }

  void results(Signature& signature) {
    const bool tuple = accept("(");
    if (tuple && accept(")")) return;
    do {
      if (word("a result's type") != "Tensor" || accept("[")) fail("each result must be a Tensor");
      signature.result_alias = alias();
      ++signature.results;
    } while (tuple && accept(","));
    if (tuple) expect(")");
  }

  Alias alias() {
    if (!accept("(")) return Alias::kNone;
    expect("a");
    const bool written = accept("!");
    expect(")");
    return written ? Alias::kWritten : Alias::kShared;
  }

  std::string literal() {
    const size_t from = accept("") && rest_.starts_with('[') ? rest_.find(']') : 0;
    const std::string_view text = rest_.substr(0, rest_.find_first_of(",) ", from));
    if (text.empty()) stop("a default");
    rest_.remove_prefix(text.size());
    return std::string(text);
  }

  std::string word(const char* what) {
    accept("");
    const auto* end = std::ranges::find_if(
        rest_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
    const std::string text(rest_.begin(), end);
    if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) != 0) stop(what);
    rest_.remove_prefix(text.size());
    return text;
  }

  /// Skips spaces, and then `token` if it is there.
  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) stop(fmt::format("\"{}\"", token));
  }

  [[noreturn]] void stop(std::string_view wanted) const {
    if (rest_.empty()) fail("the signature ends where it needs {}", wanted);
    fail("the signature needs {} at \"{}\"", wanted, rest_.substr(0, 24));
  }

  std::string_view rest_;
};

std::string_view annotation(Alias alias) {
  if (alias == Alias::kNone) return "";
  return alias == Alias::kWritten ? "(a!)" : "(a)";
}

}  // namespace

Signature parse_signature(std::string_view text) {
  Signature signature = Parser(text).signature();
  const std::vector<Parameter>& parameters = signature.parameters;
  if (parameters.size() >= kMaxArguments) fail("the limit is {} arguments", kMaxArguments - 1);
  for (const Parameter& parameter : parameters) {
    if (std::ranges::count(parameters, parameter.name, &Parameter::name) > 1) {
      fail("two arguments are named \"{}\"", parameter.name);
    }
    if (std::ranges::count(kGeneratedNames, parameter.name) > 0) {
      fail("generated code uses the name \"{}\"; give the argument another", parameter.name);
    }
    if (parameter.default_value) cpp_default(parameter);
    const bool first = &parameter == parameters.data();
    if (parameter.alias != (first ? signature.result_alias : Alias::kNone)) {
      fail("only the first argument may have (a) or (a!), and the result must have the same");
    }
  }
  if (signature.result_alias != Alias::kNone && (signature.results != 1 || parameters.empty())) {
    fail("a result with (a) or (a!) must be the only one, and needs an argument to share");
  }
  return signature;
}

std::string Signature::name() const {
  return fmt::format("{}::{}{}{}", space, function, overload.empty() ? "" : ".", overload);
}

std::string Signature::identifier() const {
  return overload.empty() ? function : function + "_" + overload;
}

std::string Signature::text() const {
  std::vector<std::string> parts;
  bool keyword_only = false;
  for (const Parameter& parameter : parameters) {
    if (parameter.keyword_only && !std::exchange(keyword_only, true)) parts.emplace_back("*");
    parts.push_back(fmt::format("{}{} {}{}{}", parameter.written_type, annotation(parameter.alias),
                                parameter.name, parameter.default_value ? "=" : "",
                                parameter.default_value.value_or("")));
  }
  const std::vector<std::string> tensors(results,
                                         fmt::format("Tensor{}", annotation(result_alias)));
  return fmt::format("{}({}) -> {}", name(), fmt::join(parts, ", "),
                     results == 1 ? tensors[0] : fmt::format("({})", fmt::join(tensors, ", ")));
}

}  // namespace opdock::codegen
