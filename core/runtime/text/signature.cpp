#include <opdock/fail.hpp>
#include <opdock/signature.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <ranges>

namespace opdock {
namespace {

Type type_named(const std::string& base, bool list) {
  // A list of bools is a list of ints, each 0 or 1.
  const bool is_int = base == "SymInt" || (base == "bool" && list);
  const std::string wanted = (is_int ? "int" : base) + (list ? "[]" : "");
  std::vector<std::string> names;
  for (auto i = static_cast<int>(Type::kTensor); i <= static_cast<int>(Type::kScalar); ++i) {
    if (names.emplace_back(name(static_cast<Type>(i))) == wanted) return static_cast<Type>(i);
  }
  fail("unknown type \"{}\"; {}", wanted, suggest(wanted, names));
}

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool whole = error == std::errc{} && stop == text.data() + text.size();
  // No inf or nan.
  if (!whole || text.find_first_of("nN") != std::string_view::npos) return std::nullopt;
  return number;
}

std::optional<std::vector<int64_t>> list_in(std::string text) {
  if (const std::optional<int64_t> single = number_in<int64_t>(text)) return std::vector{*single};
  std::erase(text, ' ');
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  std::vector<int64_t> list;
  for (const auto item :
       std::views::split(std::string_view(text).substr(1, text.size() - 2), ',')) {
    const std::optional<int64_t> number = number_in<int64_t>({item.begin(), item.end()});
    if (!number) return std::nullopt;
    list.push_back(*number);
  }
  return list;
}

bool is_quoted_word(std::string_view text) {
  return text.size() >= 2 && (text[0] == '\'' || text[0] == '"') && text.back() == text[0] &&
         std::ranges::all_of(text.substr(1, text.size() - 2),
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Signature signature(std::string_view space) {
    Signature result;
    result.space = space;
    if (space.empty() || rest_.substr(0, rest_.find('(')).find("::") != std::string_view::npos) {
      result.space = word("a namespace");
      expect("::");
    }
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
    Parameter result = type("a type");
    result.name = word("the argument's name");
    if (accept("=")) result.default_value = literal();
    return result;
  }

  Parameter type(const char* what) {
    Parameter result;
    const std::string base = word(what);
    result.written_type = base;
    if (base == "Tensor") alias(result);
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
    return result;
  }

  void results(Signature& signature) {
    const bool tuple = accept("(");
    if (tuple && accept(")")) return;
    std::vector<Parameter> all;
    do {
      Parameter& result = all.emplace_back(type("a result's type"));
      if (accept("") && !rest_.empty() && std::isalpha(static_cast<unsigned char>(rest_[0])) != 0) {
        result.name = word("the result's name");
      }
      signature.result_names.push_back(result.name);
      if (result.type > Type::kFloat) {
        fail("a result is {}; it must be Tensor, Tensor[], int, SymInt, float or bool",
             result.written_type);
      }
      if (result.alias == Alias::kNone) continue;
      signature.result_alias = result.alias;
      signature.result_set = result.alias_set;
    } while (tuple && accept(","));
    if (tuple) expect(")");
    signature.results = all.size();
    const auto is_other = [](const Parameter& p) { return p.written_type != "Tensor"; };
    if (std::ranges::any_of(all, is_other)) signature.other_results = std::move(all);
  }

  void alias(Parameter& parameter) {
    if (!accept("(")) return;
    parameter.alias_set = word("a letter");
    parameter.alias = accept("!") ? Alias::kWritten : Alias::kShared;
    expect(")");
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

/// "Tensor(a!)[]"
std::string annotated(std::string type, Alias alias, const std::string& set) {
  if (alias == Alias::kNone) return type;
  return type.insert(std::size("Tensor") - 1,
                     fmt::format("({}{})", set, alias == Alias::kWritten ? "!" : ""));
}

}  // namespace

Signature parse_signature(std::string_view text, std::string_view space) {
  Signature signature = Parser(text).signature(space);
  const std::vector<Parameter>& parameters = signature.parameters;
  if (parameters.size() >= kMaxArguments || signature.results >= kMaxArguments) {
    fail("the limit is {0} arguments and {0} results", kMaxArguments - 1);
  }
  const int aliased = signature.aliased();
  for (const Parameter& parameter : parameters) {
    if (std::ranges::count(parameters, parameter.name, &Parameter::name) > 1) {
      fail("two arguments are named \"{}\"", parameter.name);
    }
    if (parameter.default_value) parse_default(parameter);
    if (parameter.alias == Alias::kShared && &parameter - parameters.data() != aliased) {
      fail("\"{}\" has ({}), so the result must have the same", parameter.name,
           parameter.alias_set);
    }
  }
  if (signature.result_alias != Alias::kNone && (signature.results != 1 || aliased < 0)) {
    fail("a result with (a) or (a!) must be the only one, and needs an argument with the same");
  }
  return signature;
}

Literal parse_default(const Parameter& parameter) {
  const std::string text = parameter.default_value.value_or("");
  const Type type = parameter.type;
  if (text == "None" && parameter.optional) return {};
  if ((text == "True" || text == "False") && (type == Type::kBool || type == Type::kScalar)) {
    return text == "True";
  }
  if (const auto number = number_in<int64_t>(text);
      number && (type == Type::kInt || type == Type::kScalar)) {
    return *number;
  }
  if (const auto number = number_in<double>(text);
      number && (type == Type::kFloat || type == Type::kScalar)) {
    return *number;
  }
  if (auto list = list_in(text); list && type == Type::kIntList) return *std::move(list);
  if (type == Type::kString && is_quoted_word(text)) return text.substr(1, text.size() - 2);
  if (type == Type::kMemoryFormat && text == "contiguous_format") return MemoryFormat::kContiguous;
  fail("the default {} does not suit \"{}\", which is {}", text, parameter.name,
       parameter.written_type);
}

std::string Signature::name() const {
  return fmt::format("{}::{}{}{}", space, function, overload.empty() ? "" : ".", overload);
}

std::string Signature::identifier() const {
  return overload.empty() ? function : function + "_" + overload;
}

int Signature::aliased() const {
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& p = parameters[i];
    const bool same =
        p.alias != Alias::kNone && p.alias == result_alias && p.alias_set == result_set;
    if (same || p.hidden_share) return static_cast<int>(i);
  }
  return -1;
}

std::string Signature::text() const {
  std::vector<std::string> parts;
  bool keyword_only = false;
  for (const Parameter& p : parameters) {
    if (p.keyword_only && !std::exchange(keyword_only, true)) parts.emplace_back("*");
    parts.push_back(fmt::format("{} {}{}{}", annotated(p.written_type, p.alias, p.alias_set),
                                p.name, p.default_value ? "=" : "", p.default_value.value_or("")));
  }
  std::vector<std::string> types;
  types.reserve(results);
  for (size_t i = 0; i < results; ++i) {
    types.push_back(annotated(other_results.empty() ? "Tensor" : other_results[i].written_type,
                              result_alias, result_set));
    if (!result_names[i].empty()) types.back() += " " + result_names[i];
  }
  return fmt::format("{}({}) -> {}", name(), fmt::join(parts, ", "),
                     results == 1 ? types[0] : fmt::format("({})", fmt::join(types, ", ")));
}

}  // namespace opdock
