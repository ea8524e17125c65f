#include "evaluate.hpp"

#include <opdock/fail.hpp>
#include <opdock/numbers.hpp>
#include <opdock/ops.hpp>

#include <algorithm>
#include <cmath>

namespace opdock::custom {
namespace {

using codegen::Action;
using codegen::Term;

Value boxed(const ValueRef& value) { return Value(value); }

/// The actions of one number have it twice.
Scalar on_floats(const Term& term, double a, double b) {
  switch (term.action) {
    case Action::kMinimum:
      return std::isnan(b) || b < a ? b : a;
    case Action::kMaximum:
      return std::isnan(b) || a < b ? b : a;
    case Action::kEqual:
      return a == b;
    case Action::kLess:
      return a < b;
    case Action::kLessOrEqual:
      return a <= b;
    case Action::kAdd:
      return a + b;
    case Action::kSub:
      return a - b;
    case Action::kMul:
      return a * b;
    case Action::kDiv:
      return a / b;
    case Action::kNot:
      return a == 0;
    case Action::kNegate:
      return -a;
    case Action::kAbs:
      return std::abs(a);
    case Action::kFunction:
      return term.function(a, b);
    default:
      fail("{} and {} must be whole numbers, for %, &, | or ^", a, b);
  }
}

/// As in C, towards zero. A symbolic size is not negative, and there SymInt's rounding is the same.
SymInt quotient(SymInt a, SymInt b) {
  const SymInt down = a / b;
  return !down.is_symbolic() && down < 0 && down * b != a ? down + 1 : down;
}

Scalar on_integers(const Term& term, SymInt a, SymInt b) {
  switch (term.action) {
    case Action::kMinimum:
      return sym_min(a, b);
    case Action::kMaximum:
      return sym_max(a, b);
    case Action::kEqual:
      return a == b;
    case Action::kLess:
      return a < b;
    case Action::kLessOrEqual:
      return a <= b;
    case Action::kAdd:
      return a + b;
    case Action::kSub:
      return a - b;
    case Action::kMul:
      return a * b;
    case Action::kDiv:
      return quotient(a, b);
    case Action::kMod:
      return a.is_symbolic() || b.is_symbolic() ? a % b : a - (quotient(a, b) * b);
    case Action::kAnd:
      return a.specialize() & b.specialize();
    case Action::kOr:
      return a.specialize() | b.specialize();
    case Action::kXor:
      return a.specialize() ^ b.specialize();
    case Action::kNot:
      return a == 0;
    case Action::kNegate:
      return -a;
    case Action::kAbs:
      return sym_max(a, -a);
    default:
      return on_floats(term, static_cast<double>(a), static_cast<double>(b));
  }
}

/// A NaN on either side wins.
Tensor extreme(Action action, const Tensor& a, const Tensor& b) {
  const Tensor second = action == Action::kMinimum ? lt(b, a) : lt(a, b);
  return where(eq(b, b), where(second, b, a), b);
}

Value call(const Term& term, ListRef<ValueRef> args) {
  std::vector<Value> results = term.op->call(args);
  if (results.size() == 1) return std::move(results[0]);
  std::vector<Tensor> tensors;
  tensors.reserve(results.size());
  for (Value& result : results) tensors.push_back(result.take_tensor());
  return tensors;
}

Value list(const Term& term, ListRef<ValueRef> items) {
  if (term.type == Type::kTensorList) {
    std::vector<Tensor> tensors;
    for (const ValueRef& item : items) tensors.push_back(item.is_none() ? Tensor() : item.tensor());
    return tensors;
  }
  std::vector<SymInt> sizes;
  for (const ValueRef& item : items) {
    if (item.is_number()) {
      sizes.push_back(item.sym_int());
    } else {
      sizes.insert(sizes.end(), item.sym_ints().begin(), item.sym_ints().end());
    }
  }
  return boxed(SymIntList(ListRef<SymInt>(sizes)));
}

/// For an action that needs all of its operands. They are present, unless it takes None.
Value perform(const Term& term, ListRef<ValueRef> operands) {
  if (term.action == Action::kCall) return call(term, operands);
  if (term.action == Action::kList) return list(term, operands);
  const ValueRef& a = operands[0];
  const ValueRef& b = operands[operands.size() - 1];
  switch (term.action) {
    case Action::kPresent:
      return boxed(!a.is_none());
    case Action::kFirst:
      if (a.tensors().empty()) fail("the list of tensors is empty");
      return a.tensors()[0];
    case Action::kWrap:
      return wrap(a.scalar());
    case Action::kRepresentable:
      return boxed(representable(a.scalar(), b.dtype()));
    case Action::kDim:
      return boxed(a.type() == Type::kTensor ? a.tensor().dim() : std::ssize(a.ints()));
    case Action::kSize:
      return boxed(a.tensor().sym_size(b.sym_int().specialize()));
    case Action::kSizes:
      return boxed(a.tensor().sym_sizes());
    case Action::kNumel:
      return boxed(a.tensor().sym_numel());
    case Action::kDType:
      return boxed(a.tensor().dtype());
    default:
      break;
  }
  if (a.type() == Type::kTensor) return extreme(term.action, a.tensor(), b.tensor());
  if (a.type() == Type::kString) return boxed(a.text() == b.text());
  if (a.type() == Type::kDType) return boxed(a.dtype() == b.dtype());
  if (a.type() == Type::kFloat || b.type() == Type::kFloat) {
    return boxed(on_floats(term, a.scalar().to_double(), b.scalar().to_double()));
  }
  return boxed(on_integers(term, a.sym_int(), b.sym_int()));
}

bool takes_none(const Term& term) {
  return term.action == Action::kCall || term.action == Action::kPresent ||
         (term.action == Action::kList && term.type == Type::kTensorList);
}

Value evaluate_present(const Term& term, ListRef<ValueRef> slots) {
  Value value = evaluate(term, slots);
  if (!value.ref().is_none()) return value;
  fail("the schema uses {}, which is None; guard it there with .has_value() or .value_or()",
       term.action == Action::kName ? term.text : "a value");
}

/// One of two values, either of which may be an int where C would make it a float.
Value as_typed(const Term& term, Value value) {
  const bool converts = term.type == Type::kFloat && value.ref().is_number();
  return converts ? boxed(value.ref().scalar().to_double()) : std::move(value);
}

}  // namespace

Value evaluate(const Term& term, ListRef<ValueRef> slots) {
  const std::vector<Term>& operands = term.operands;
  switch (term.action) {
    case Action::kConstant:
      if (term.type == Type::kString) return boxed(std::string_view(term.text));
      return std::visit([](auto constant) { return boxed(constant); }, term.constant);
    case Action::kName:
      return boxed(slots[term.slot]);
    case Action::kChoose: {
      const bool yes = evaluate_present(operands[0], slots).ref().flag();
      return as_typed(term, evaluate(operands[yes ? 1 : 2], slots));
    }
    case Action::kValueOr: {
      Value given = evaluate(operands[0], slots);
      return given.ref().is_none() ? as_typed(term, evaluate(operands[1], slots)) : given;
    }
    default:
      break;
  }
  std::vector<Value> owners;
  std::vector<ValueRef> values;
  owners.reserve(operands.size());  // so that none moves
  values.reserve(operands.size());
  for (const Term& operand : operands) {
    owners.push_back(takes_none(term) ? evaluate(operand, slots)
                                      : evaluate_present(operand, slots));
    values.push_back(owners.back().ref());
  }
  return perform(term, values);
}

std::vector<Tensor> evaluate_tensors(const Term& term, ListRef<ValueRef> slots) {
  const Value value = evaluate(term, slots);
  const ValueRef held = value.ref();
  if (held.type() == Type::kTensorList) return {held.tensors().begin(), held.tensors().end()};
  if (held.is_none()) return std::vector<Tensor>(std::max<size_t>(term.count, 1));
  return {held.tensor()};
}

}  // namespace opdock::custom
