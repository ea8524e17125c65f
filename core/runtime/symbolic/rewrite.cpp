// Putting results in canonical form.
#include <algorithm>

#include "interval.hpp"
#include "solver.hpp"

namespace opdock::symbolic {

Polynomial Solver::current(SymInt size) { return rewritten(polynomial(size)); }

Polynomial Solver::rewritten(const Polynomial& p) {
  if (facts_ == 0) return p;
  Polynomial sum;
  for (const auto& [monomial, coefficient] : p.terms()) {
    Polynomial product = coefficient;
    for (const AtomId id : monomial) product = product * rewritten(id);
    sum = std::move(sum) + product;
  }
  return sum;
}

Polynomial Solver::rewritten(AtomId id) {
  Atom& x = atoms_[id];
  if (x.range.least == x.range.most) return x.hint;
  if (x.symbol && !x.solution) return Polynomial::of(id);
  if (x.rewritten_at != facts_) {
    x.rewritten =
        x.solution ? rewritten(*x.solution) : combine(x.op, rewritten(x.left), rewritten(x.right));
    x.rewritten_at = facts_;
  }
  return x.rewritten;
}

/// A divisor must be positive for all values.
Polynomial Solver::combine(SymOp op, const Polynomial& a, const Polynomial& b) {
  if (op == SymOp::kAdd) return a + b;
  if (op == SymOp::kSub) return a - b;
  if (op == SymOp::kMul) return a * b;
  if (a.is_constant() && b.is_constant()) return evaluate(op, hint(a), hint(b));
  return op == SymOp::kMin || op == SymOp::kMax ? extreme(op, a, b) : divide(op, a, b);
}

Polynomial Solver::atom(SymOp op, const Polynomial& a, const Polynomial& b) {
  const int64_t example = evaluate(op, hint(a), hint(b));
  const auto [entry, added] = atom_ids_.try_emplace({op, a, b}, static_cast<AtomId>(atoms_.size()));
  if (added) {
    atoms_.push_back(
        {.op = op, .left = a, .right = b, .hint = example, .weight = 1 + weight(a) + weight(b)});
  }
  SizeRange& range = atoms_[entry->second].range;
  range = intersect(range, range_of(op, bounds(a), bounds(b)));
  return range.least == range.most ? example : Polynomial::of(entry->second);
}

/// A term that divides both and is always positive.
Polynomial Solver::positive_factor(const Polynomial& a, const Polynomial& b) const {
  auto [atoms, number] = std::pair<Monomial, int64_t>(a.common_factor(b).lead());
  std::erase_if(atoms, [&](AtomId id) { return atoms_[id].range.least < 1; });
  return {atoms, number};
}

/// An atom of this kind that is a whole term of `p`.
std::optional<AtomId> Solver::addend(const Polynomial& p, SymOp op) const {
  for (const auto& [monomial, coefficient] : p.terms()) {
    if (coefficient != 1 || monomial.size() != 1) continue;
    const Atom& x = atoms_[monomial[0]];
    if (!x.symbol && x.op == op) return monomial[0];
  }
  return std::nullopt;
}

Polynomial Solver::divide(SymOp op, const Polynomial& a, const Polynomial& b) {
  const bool modulo = op == SymOp::kMod;
  auto [whole, rest] = a.divided_by(b);
  if (rest == 0) return modulo ? rest : whole;
  if (b.terms().size() > 1) {
    // Such a remainder is seldom simpler than the dividend.
    whole = 0;
    rest = a;
  } else if (b.is_constant() && rest.constant() < 0) {
    whole = whole - 1;
    rest = rest + b;
  }
  if (proves(SymOp::kLe, 0, rest) && proves(SymOp::kLt, rest, b)) return modulo ? rest : whole;

  const Polynomial factor = positive_factor(b, rest);
  const Polynomial top = rest.divided_by(factor).quotient;
  const Polynomial bottom = b.divided_by(factor).quotient;
  if (modulo) return factor * atom(op, top, bottom);
  // (x / c + p) / d is (x + c * p) / (c * d), so a stack of strided windows stays one division.
  if (const std::optional<AtomId> id = addend(top, op); id && bottom.is_constant()) {
    const Atom& inner = atoms_[*id];
    const Polynomial others = top - Polynomial::of(*id);
    if (inner.right.is_constant() && others.is_constant()) {
      return whole + divide(op, inner.left + (inner.right * others), inner.right * bottom);
    }
  }
  return whole + atom(op, top, bottom);
}

Polynomial Solver::extreme(SymOp op, const Polynomial& a, const Polynomial& b) {
  const auto wins = [&](const Polynomial& x, const Polynomial& y) {
    return op == SymOp::kMin ? proves(SymOp::kLe, x, y) : proves(SymOp::kLe, y, x);
  };
  if (wins(a, b)) return a;
  if (wins(b, a)) return b;
  const auto [other, first] = std::minmax(a, b);
  // max(max(n - 1, 0) - 1, 0) is max(n - 2, 0), so a stack of slices stays one atom.
  if (const std::optional<AtomId> id = addend(first, op)) {
    const Atom& inner = atoms_[*id];
    const Polynomial shift = first - Polynomial::of(*id);
    if (shift.is_constant() && wins(other, inner.right + shift)) {
      return extreme(op, inner.left + shift, other);
    }
  }
  return atom(op, first, other);
}

}  // namespace opdock::symbolic
