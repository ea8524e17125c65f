// From an expression's tree to its Term.
#include "plugin/term.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "plugin/syntax.hpp"
#include "plugin/vocabulary.hpp"

namespace opdock::codegen {
namespace {

using Terms = std::vector<Term>;

Term constant(Constant value) {
  constexpr Type kTypes[] = {Type::kNone, Type::kBool, Type::kInt, Type::kFloat, Type::kDType};
  return {.action = Action::kConstant, .type = kTypes[value.index()], .constant = value};
}

Term number(const std::string& text) {
  const auto read = [&](auto& value) {
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && stop == text.data() + text.size();
  };
  if (int64_t whole = 0; read(whole)) return constant(whole);
  if (double real = 0; read(real)) return constant(real);
  fail("\"{}\" is no number; a product needs its *", text);
}

bool is_tensor(const Term& term) { return term.type == Type::kTensor; }
bool are_numbers(const Terms& terms) { return std::ranges::all_of(terms, &Term::is_number); }

std::string describe_type(Type type, size_t count) {
  if (type == Type::kScalar) return "a number";
  const bool counted = type == Type::kTensorList && count > 0;
  return counted ? fmt::format("{} tensors", count) : std::string(name(type));
}

void require(const Term& term, Type type, std::string_view what, size_t count = 0) {
  const bool fits = type == Type::kScalar ? term.is_number() : term.type == type;
  if (fits && (count == 0 || term.count == count)) return;
  fail("{} is {}; it must be {}", what, describe_type(term.type, term.count),
       describe_type(type, count));
}

/// Of arithmetic on numbers.
Type joint_type(const Terms& terms) {
  for (const Type type : {Type::kFloat, Type::kScalar}) {
    if (std::ranges::count(terms, type, &Term::type) > 0) return type;
  }
  return Type::kInt;
}

Term list(Terms items) {
  const size_t count = items.size();
  const bool tensors = std::ranges::any_of(items, is_tensor);
  for (const Term& item : items) {
    if (item.type == (tensors ? Type::kNone : Type::kIntList)) continue;
    require(item, tensors ? Type::kTensor : Type::kInt, "an item of the list");
  }
  return {.action = Action::kList,
          .type = tensors ? Type::kTensorList : Type::kIntList,
          .operands = std::move(items),
          .count = count};
}

Term member(const std::string& text, Terms operands) {
  const Type of = operands[0].type;
  if (text == "has_value" && operands.size() == 1) return {Action::kPresent, Type::kBool, operands};
  if (text == "value_or" && operands.size() == 2) {
    require(operands[1], of == Type::kFloat ? Type::kScalar : of, "the argument of value_or");
    return {Action::kValueOr, of, operands};
  }
  if (text == "size" && of == Type::kIntList && operands.size() == 1) {
    return {Action::kDim, Type::kInt, operands};
  }
  const Member* found = std::ranges::find(kMembers, text, &Member::text);
  if (found == std::end(kMembers)) {
    std::vector<std::string> names{"has_value", "value_or"};
    for (const Member& each : kMembers) names.emplace_back(each.text);
    fail("unknown member \"{}\"; {}", text, suggest(text, names));
  }
  require(operands[0], Type::kTensor, fmt::format("what stands before .{}", text));
  const bool indexed = found->action == Action::kSize;
  if (operands.size() != (indexed ? 2 : 1)) {
    fail(".{} takes {}", text, indexed ? "one dimension" : "no argument");
  }
  if (indexed) require(operands[1], Type::kInt, "the dimension");
  return {found->action, found->gives, operands};
}

class Reader {
 public:
  explicit Reader(const Scope& scope) : scope_(scope) {}

  Term read(const Syntax& tree) const {
    Terms operands;
    operands.reserve(tree.operands.size());
    for (const Syntax& operand : tree.operands) operands.push_back(read(operand));
    switch (tree.kind) {
      case Syntax::Kind::kNumber:
        return number(tree.text);
      case Syntax::Kind::kQuoted:
        return {.action = Action::kConstant, .type = Type::kString, .text = tree.text};
      case Syntax::Kind::kName:
        return named(tree.text);
      case Syntax::Kind::kCall:
        return function(tree.text, std::move(operands));
      case Syntax::Kind::kMember:
        return member(tree.text, std::move(operands));
      case Syntax::Kind::kList:
        return list(std::move(operands));
      case Syntax::Kind::kOperator:
        break;
    }
    if (operands.size() == 1) return prefix(tree.text, operands[0]);
    if (operands.size() == 3) return choose(operands[0], operands[1], operands[2]);
    if (tree.text == "&&") return choose(operands[0], truth(operands[1]), constant(false), true);
    if (tree.text == "||") return choose(operands[0], constant(true), truth(operands[1]), true);
    return infix(*std::ranges::find(kInfixes, tree.text, &Infix::text), std::move(operands));
  }

  /// In a definition, a mask or a number as a tensor of the elements' dtype.
  Term as_elements(const Term& term) const {
    if (!scope_.elements || (!term.is_mask && !term.is_number())) return term;
    const Term dtype = member("dtype", {named(scope_.names[0].text)});
    return call(term.is_mask ? "_to_copy" : "scalar_tensor", {term, dtype});
  }

 private:
  Term named(const std::string& text) const {
    if (const std::optional<size_t> slot = scope_.slot_of(text)) {
      return {
          .action = Action::kName, .type = scope_.names[*slot].type, .text = text, .slot = *slot};
    }
    if (const std::optional<DType> dtype = parse_dtype(text)) return constant(*dtype);
    std::vector<std::string> names;
    for (const Name& each : scope_.names) {
      if (!each.text.empty()) names.push_back(each.text);
    }
    for (const NamedConstant& each : kConstants) {
      if (each.text == text) return constant(each.value);
    }
    fail("unknown name \"{}\"; {}", text, suggest(text, names));
  }

  Term call(const std::string& function, Terms operands, bool gives_mask = false) const {
    if (scope_.operators == nullptr) {
      fail("{} cannot be called here, where only numbers and sizes are known", function);
    }
    Term term = call_term(function, std::move(operands), *scope_.operators);
    term.is_mask = gives_mask;
    return term;
  }

  Term function(const std::string& text, Terms operands) const {
    const size_t count = operands.size();
    const bool numbers = are_numbers(operands);
    for (const NumberFunction& each : kNumberFunctions) {
      if (!numbers || each.text != text || each.arguments != count) continue;
      return {.action = Action::kFunction,
              .type = Type::kFloat,
              .operands = operands,
              .function = each.function};
    }
    if (text == "abs" && count == 1 && numbers) {
      return {Action::kAbs, joint_type(operands), operands};
    }
    if (text == "wrap" && count == 1 && numbers) return {Action::kWrap, Type::kTensor, operands};
    if (text == "representable" && count == 2) {
      require(operands[0], Type::kScalar, "the first argument of representable");
      require(operands[1], Type::kDType, "the second argument of representable");
      return {Action::kRepresentable, operands[0].type, operands};
    }
    if (text == "rank" && count == 1) {
      require(operands[0], Type::kIntList, "the argument of rank");
      return {Action::kDim, Type::kInt, operands};
    }
    if (text == "first" && count == 1) {
      require(operands[0], Type::kTensorList, "the argument of first");
      return {Action::kFirst, Type::kTensor, operands};
    }
    const bool extreme = (text == "minimum" || text == "maximum") && count == 2;
    const Action action = text == "minimum" ? Action::kMinimum : Action::kMaximum;
    if (extreme && numbers) return {action, joint_type(operands), operands};
    for (Term& operand : operands) operand = as_elements(operand);
    if (!extreme || scope_.operators == nullptr) return call(text, std::move(operands));
    for (Term& operand : operands) {
      if (operand.is_number()) operand = {Action::kWrap, Type::kTensor, {operand}};
      require(operand, Type::kTensor, "an argument of " + text);
    }
    return {action, Type::kTensor, operands};
  }

  /// A bool, or a tensor of them.
  Term truth(const Term& term) const {
    if (is_tensor(term))
      return term.is_mask ? term : call("ne", {term, constant(int64_t{0})}, true);
    require(term, Type::kScalar, "the condition");
    if (term.type == Type::kBool) return term;
    return {Action::kNot, Type::kBool, {{Action::kNot, Type::kBool, {term}}}};
  }

  Term prefix(const std::string& text, const Term& operand) const {
    if (is_tensor(operand)) {
      return text == "!" ? call("logical_not", {operand}, true)
                         : call("neg", {as_elements(operand)});
    }
    require(operand, Type::kScalar, "what follows " + text);
    if (text == "!") return {Action::kNot, Type::kBool, {operand}};
    return {Action::kNegate, joint_type({operand}), {operand}};
  }

  /// On a number it evaluates only one side, which may then use an optional argument.
  Term choose(const Term& condition, Term yes, Term no, bool logical = false) const {
    if (is_tensor(condition) || is_tensor(yes) || is_tensor(no)) {
      for (Term* side : {&yes, &no}) {
        if (!logical) *side = as_elements(*side);
        if (side->is_number()) *side = {Action::kWrap, Type::kTensor, {*side}};
      }
    }
    if (is_tensor(condition)) return call("where", {truth(condition), yes, no}, logical);
    const Term& given = yes.type == Type::kNone ? no : yes;
    Type type = given.type;
    if (yes.type != no.type && are_numbers({yes, no})) {
      type = joint_type({yes, no});
    } else if (no.type != Type::kNone) {
      require(no, type, "the second side of ?:", type == Type::kTensorList ? given.count : 0);
    }
    return {.action = Action::kChoose,
            .type = type,
            .operands = {truth(condition), yes, no},
            .count = given.count,
            .is_mask = logical && type == Type::kTensor};
  }

  Term infix(const Infix& infix, Terms operands) const {
    if (std::ranges::any_of(operands, is_tensor)) {
      for (Term& operand : operands) {
        if (operand.is_mask) operand = as_elements(operand);
      }
      const bool truncates = infix.text == "/" && scope_.elements == Category::kIntegral;
      return call(truncates ? "core::div_trunc" : std::string(infix.on_tensors),
                  std::move(operands), infix.compares);
    }
    const Action action = infix.on_numbers;
    const Type first = operands[0].type;
    const bool words =
        action == Action::kEqual && (first == Type::kString || first == Type::kDType);
    for (const Term& operand : operands) {
      require(operand, words ? first : Type::kScalar, fmt::format("a side of {}", infix.text));
    }
    const Type type = infix.compares ? Type::kBool : joint_type(operands);
    if (type == Type::kFloat && action >= Action::kMod && action <= Action::kXor) {
      fail("{} is for whole numbers", infix.text);
    }
    if (infix.swapped) std::swap(operands[0], operands[1]);
    Term term{action, type, std::move(operands)};
    return infix.text == "!=" ? Term{Action::kNot, type, {term}} : term;
  }

  const Scope& scope_;
};

}  // namespace

std::optional<size_t> Scope::slot_of(std::string_view text) const {
  for (size_t slot = names.size(); slot-- > 0;) {
    if (names[slot].text == text) return slot;
  }
  return std::nullopt;
}

Term read_term(std::string_view text, const Scope& scope) {
  const Reader reader(scope);
  return reader.as_elements(reader.read(parse_syntax(text)));
}

Term read_term(std::string_view text, const Scope& scope, Type wanted, size_t count) {
  Term term = read_term(text, scope);
  require(term, wanted, "the value", count);
  return term;
}

}  // namespace opdock::codegen
