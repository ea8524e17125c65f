#include "plugin/syntax.hpp"

#include <opdock/fail.hpp>

#include <algorithm>
#include <cctype>

#include "expression.hpp"

namespace opdock::codegen {
namespace {

using Kind = Syntax::Kind;

/// It bounds the depth of the tree, and so of each function that walks one.
constexpr size_t kMostTokens = 1000;

constexpr std::pair<std::string_view, int> kPrecedence[] = {
    {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4}, {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},
    {"<=", 7}, {">", 7},  {">=", 7}, {"+", 8}, {"-", 8}, {"*", 9},  {"/", 9},  {"%", 9}};

/// 0 for what is no infix operator.
int precedence(std::string_view token) {
  const auto* found =
      std::ranges::find(kPrecedence, token, &std::pair<std::string_view, int>::first);
  return found == std::end(kPrecedence) ? 0 : found->second;
}

bool is_number(std::string_view token) {
  if (token.starts_with('.')) token.remove_prefix(1);
  return !token.empty() && std::isdigit(static_cast<unsigned char>(token[0])) != 0;
}

bool is_name(std::string_view token) {
  return !token.empty() &&
         (std::isalpha(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_');
}

/// Whether two parts with no space between them are one token, as in `1.5e-3`, `<=` and `acme::f`.
bool continues(const std::string& token, const std::string& part) {
  if (is_number(token)) {
    if (token.ends_with('e')) return part == "-" || part == "+";
    return part.starts_with('.') || token.ends_with('-') || token.ends_with('+');
  }
  return token.ends_with("::") || precedence(token + part) > 0;
}

std::vector<std::string> tokens_of(std::string_view text) {
  const std::vector<std::string> parts = split(text);
  std::vector<std::string> tokens;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] == " ") continue;
    const bool touches = i > 0 && parts[i - 1] != " ";
    if (touches && parts[i] == ":" && i + 1 < parts.size() && parts[i + 1] == ":") {
      tokens.back() += "::";
      ++i;
    } else if (touches && continues(tokens.back(), parts[i])) {
      tokens.back() += parts[i];
    } else {
      tokens.push_back(parts[i]);
    }
  }
  if (tokens.size() > kMostTokens) {
    fail("there are over {} tokens; make a part of it an operator of its own", kMostTokens);
  }
  tokens.emplace_back();
  return tokens;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(tokens_of(text)) {}

  Syntax whole() {
    Syntax tree = conditional();
    if (!next().empty()) fail_expected("an operator");
    return tree;
  }

 private:
  const std::string& next() const { return tokens_[position_]; }
  std::string take() { return tokens_[position_++]; }

  bool skip(std::string_view token) {
    if (next() != token) return false;
    ++position_;
    return true;
  }

  [[noreturn]] void fail_expected(std::string_view what) const {
    if (next().empty()) fail("{} is missing at the end", what);
    fail("{} must come in place of \"{}\"", what, next());
  }

  void expect(const std::string& token) {
    if (!skip(token)) fail_expected('"' + token + '"');
  }

  Syntax conditional() {
    Syntax condition = infix(1);
    if (!skip("?")) return condition;
    Syntax choice{Kind::kOperator, "?", {std::move(condition), conditional()}};
    expect(":");
    choice.operands.push_back(conditional());
    return choice;
  }

  Syntax infix(int least) {
    Syntax left = prefix();
    while (precedence(next()) >= least) {
      Syntax joined{Kind::kOperator, take()};
      joined.operands.push_back(std::move(left));
      joined.operands.push_back(infix(precedence(joined.text) + 1));
      left = std::move(joined);
    }
    return left;
  }

  Syntax prefix() {
    if (next() == "-" || next() == "!") return {Kind::kOperator, take(), {prefix()}};
    Syntax value = primary();
    while (next().starts_with('.')) {
      Syntax member{Kind::kMember, take().substr(1), {std::move(value)}};
      expect("(");
      value = with_items(std::move(member), ")");
    }
    return value;
  }

  Syntax primary() {
    if (skip("(")) {
      Syntax inner = conditional();
      expect(")");
      return inner;
    }
    if (skip("{")) return with_items({Kind::kList, ""}, "}");
    if (is_number(next())) return {Kind::kNumber, take()};
    if (next().size() > 1 && next().starts_with('"') && next().ends_with('"')) {
      const std::string quoted = take();
      return {Kind::kQuoted, quoted.substr(1, quoted.size() - 2)};
    }
    if (next() == "[") fail("a list in an expression has braces, as in {{0, 1}}");
    if (!is_name(next())) fail_expected("a value");
    std::string name = take();
    if (!skip("(")) return {Kind::kName, std::move(name)};
    return with_items({Kind::kCall, std::move(name)}, ")");
  }

  Syntax with_items(Syntax tree, const std::string& end) {
    if (skip(end)) return tree;
    tree.operands.push_back(conditional());
    while (skip(",")) tree.operands.push_back(conditional());
    expect(end);
    return tree;
  }

  std::vector<std::string> tokens_;  ///< the last is empty
  size_t position_ = 0;
};

}  // namespace

Syntax parse_syntax(std::string_view text) { return Parser(text).whole(); }

}  // namespace opdock::codegen
