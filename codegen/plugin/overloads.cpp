// Choosing among the operators of one name, by the types of a call's arguments.
#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "plugin/term.hpp"

namespace opdock::codegen {
namespace {

constexpr int kUnfit = 1000;

/// How far the boxed call must convert the operand.
int distance(const Term& operand, const Parameter& parameter) {
  if (operand.type == parameter.type) return 0;
  if (operand.type == Type::kNone) return parameter.optional ? 0 : kUnfit;
  if (!operand.is_number()) return kUnfit;
  const bool whole = operand.type == Type::kInt || operand.type == Type::kBool;
  switch (parameter.type) {
    case Type::kScalar:
    case Type::kFloat:
      return 1;
    case Type::kInt:
    case Type::kBool:
    case Type::kIntList:
      return whole ? 2 : kUnfit;
    case Type::kTensor:
      return 3;
    default:
      return kUnfit;
  }
}

int distance(const std::vector<Term>& operands, const Signature& signature) {
  if (operands.size() > signature.parameters.size()) return kUnfit;
  int sum = 0;
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const Parameter& parameter = signature.parameters[i];
    const int omitted = parameter.default_value ? 0 : kUnfit;
    sum += i < operands.size() ? distance(operands[i], parameter) : omitted;
  }
  return sum;
}

std::string spelled(const Signature& signature) {
  return signature.space == "aten" ? signature.function
                                   : signature.space + "::" + signature.function;
}

bool is_pure(const Signature& signature) {
  return signature.results > 0 && signature.other_results.empty() &&
         std::ranges::count(signature.parameters, Alias::kWritten, &Parameter::alias) == 0;
}

[[noreturn]] void fail_unknown(const std::string& function, const Catalogue& operators) {
  std::vector<std::string> names;
  for (const auto& [full_name, signature] : operators) {
    if (spelled(signature) == function) {
      fail("{} writes to an argument or gives nothing; call the plain operator", function);
    }
    if (signature.function == function) {
      fail("unknown function \"{}\"; did you mean \"{}\"?", function, spelled(signature));
    }
    if (is_pure(signature)) names.push_back(spelled(signature));
  }
  fail("unknown function \"{}\"; {} (`opdock ops` lists them all)", function,
       suggest(function, names));
}

}  // namespace

Term call_term(const std::string& function, std::vector<Term> operands,
               const Catalogue& operators) {
  const std::string wanted = function.starts_with("aten::") ? function.substr(6) : function;
  std::vector<std::string> overloads;
  const Signature* best = nullptr;
  int least = kUnfit;
  for (const auto& [full_name, signature] : operators) {
    if (spelled(signature) != wanted || !is_pure(signature)) continue;
    overloads.push_back(signature.text());
    if (const int own = distance(operands, signature); own < least) {
      least = own;
      best = &signature;
    }
  }
  if (overloads.empty()) fail_unknown(wanted, operators);
  if (best == nullptr) {
    std::vector<std::string_view> types;
    types.reserve(operands.size());
    for (const Term& operand : operands) types.push_back(name(operand.type));
    fail("{}({}) fits none of these:\n  {}", function, fmt::join(types, ", "),
         fmt::join(overloads, "\n  "));
  }
  return {.action = Action::kCall,
          .type = best->results == 1 ? Type::kTensor : Type::kTensorList,
          .operands = std::move(operands),
          .text = best->name(),
          .count = best->results};
}

}  // namespace opdock::codegen
