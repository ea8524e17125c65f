#include <opdock/describe.hpp>
#include <opdock/describe_symbolic.hpp>
#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>
#include <ranges>

#include "solver.hpp"

namespace opdock {
namespace {

std::string_view sign_of(SymOp op) {
  constexpr std::array kSigns{"+", "-", "*", "/", "%", "min", "max", "==", "!=", "<", "<="};
  return kSigns[static_cast<size_t>(op)];
}

std::string written(SymOp op, const std::string& left, const std::string& right) {
  if (op == SymOp::kMin || op == SymOp::kMax) {
    return fmt::format("{}({}, {})", sign_of(op), left, right);
  }
  if (symbolic::is_comparison(op)) return fmt::format("{} {} {}", left, sign_of(op), right);
  const auto operand = [](const std::string& text) {
    return text.find_first_of("+-*/%") == std::string::npos ? text : "(" + text + ")";
  };
  return fmt::format("{} {} {}", operand(left), sign_of(op), operand(right));
}

std::string joined(ListRef<SymInt> items, std::string_view separator) {
  std::string text;
  for (const SymInt item : items) text.append(text.empty() ? "" : separator).append(describe(item));
  return text;
}

}  // namespace

std::string symbolic::Solver::text(const Atom& atom, bool alone) const {
  if (atom.symbol) return symbols_[*atom.symbol].name;
  const std::string own = written(atom.op, text(atom.left), text(atom.right));
  return alone || atom.op == SymOp::kMin || atom.op == SymOp::kMax ? own : "(" + own + ")";
}

std::string symbolic::Solver::text(const Monomial& monomial, int64_t magnitude,
                                   bool negated) const {
  const bool alone = monomial.size() == 1 && magnitude == 1 && !negated;
  std::string product = magnitude == 1 && !monomial.empty() ? "" : fmt::to_string(magnitude);
  for (const AtomId id : std::views::reverse(monomial)) {
    product.append(product.empty() ? "" : "*").append(text(atoms_[id], alone));
  }
  return negated ? "-" + product : product;
}

std::string symbolic::Solver::text(const Polynomial& p) const {
  std::vector<const Polynomial::Terms::value_type*> terms;
  for (const auto& term : p.terms()) terms.push_back(&term);
  // What is added comes first, and then the higher degree.
  std::ranges::stable_sort(terms, std::greater(), [](const auto* term) {
    return std::pair(term->second > 0, term->first.size());
  });
  std::string sum;
  for (const auto* term : terms) {
    const bool first = sum.empty();
    if (!first) sum += term->second > 0 ? " + " : " - ";
    sum += text(term->first, std::abs(term->second), first && term->second < 0);
  }
  return sum.empty() ? "0" : sum;
}

std::string symbolic::Solver::text(SymInt size) const { return text(polynomial(size)); }

std::string describe(SymInt size) {
  if (!size.is_symbolic()) return fmt::to_string(size.bits());
  return symbolic::Solver::Locked(size)->text(size);
}

std::string describe(const SymTerm& term) {
  const bool ordered = term.op == SymOp::kLt || term.op == SymOp::kLe;
  if (ordered && !term.left.is_symbolic()) {
    return fmt::format("{} {} {}", term.right, term.op == SymOp::kLt ? ">" : ">=", term.left);
  }
  return written(term.op, describe(term.left), describe(term.right));
}

std::string describe_list(ListRef<SymInt> items) { return "[" + joined(items, ", ") + "]"; }

std::string describe_shape(ListRef<SymInt> sizes) {
  if (!SymIntList(sizes).is_symbolic()) return describe_shape(SymIntList(sizes).bits());
  return sizes.size() == 1 ? "a vector of " + describe(sizes[0]) : describe_list(sizes);
}

std::ostream& operator<<(std::ostream& stream, SymInt size) { return stream << describe(size); }

}  // namespace opdock
