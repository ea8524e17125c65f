// An expression with its names, types and overloads settled: what the host evaluates.
#pragma once

#include <opdock/signature.hpp>

#include <map>

namespace opdock::codegen {

// clang-format off
enum class Action : uint8_t {
  kConstant, kName, kList, kCall, kFirst, kChoose, kValueOr, kPresent, kWrap, kRepresentable,
  // Of a tensor or a list:
  kDim, kSize, kSizes, kNumel, kDType,
  // Of two numbers or two tensors:
  kMinimum, kMaximum,
  // Of numbers:
  kEqual, kLess, kLessOrEqual, kAdd, kSub, kMul, kDiv, kMod, kAnd, kOr, kXor, kNot, kNegate, kAbs,
  kFunction,
};
// clang-format on

using Constant = std::variant<std::nullopt_t, bool, int64_t, double, DType>;

struct Term {
  Action action;
  /// kTensorList also stands for several results. A number of unknown kind is kScalar.
  Type type;
  std::vector<Term> operands = {};
  Constant constant = std::nullopt;  ///< unless it is a string
  std::string text = {};  ///< a string, a name, or the full name of the operator that it calls
  size_t slot = 0;        ///< for kName
  size_t count = 0;       ///< of the tensors in a list or among the results
  bool is_mask = false;   ///< a tensor of bools from a comparison
  double (*function)(double, double) = nullptr;
  const Operator* op = nullptr;  ///< for the host to set

  bool is_number() const {
    return type == Type::kBool || type == Type::kInt || type == Type::kFloat ||
           type == Type::kScalar;
  }
};

/// Calls `visit` with a term and with each inside it.
template <class SomeTerm, class Visit>
void for_each_term(SomeTerm& term, const Visit& visit) {
  visit(term);
  for (SomeTerm& operand : term.operands) for_each_term(operand, visit);
}

/// The operators that expressions may call, by full name.
using Catalogue = std::map<std::string, Signature>;

struct Name {
  std::string text;  ///< empty to keep a slot that has no name
  Type type;
};

/// What an expression may use. The host evaluates it with a value for each name, in this order.
struct Scope {
  std::vector<Name> names = {};
  const Catalogue* operators = nullptr;  ///< null if it may call none
  /// In a pointwise definition, the kind of the elements. All its tensors then have one dtype, that
  /// of the first name, and behave as C's numbers do.
  std::optional<Category> elements = {};

  /// Of the last that has this text.
  std::optional<size_t> slot_of(std::string_view text) const;
};

/// These throw an Error with no place. `wanted` may be kScalar for any number, and kTensorList
/// for `count` tensors.
Term read_term(std::string_view text, const Scope& scope);
Term read_term(std::string_view text, const Scope& scope, Type wanted, size_t count = 0);

/// The call of the overload that the operands suit best. A function with no namespace is ATen's.
Term call_term(const std::string& function, std::vector<Term> operands, const Catalogue& operators);

}  // namespace opdock::codegen
