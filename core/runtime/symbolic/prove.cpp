// Proving comparisons over the integers. A failed proof only costs a guard.
#include "interval.hpp"
#include "solver.hpp"

namespace opdock::symbolic {
namespace {

constexpr int kMostSteps = 200;

}  // namespace

SizeRange Solver::bounds(const Polynomial& p) const {
  SizeRange sum = exactly(0);
  for (const auto& [monomial, coefficient] : p.terms()) {
    SizeRange product = exactly(coefficient);
    for (const AtomId id : monomial) product = product * atoms_[id].range;
    sum = sum + product;
  }
  if (known_ranges_.empty() || p.is_constant()) return sum;
  const auto [base, scale, offset] = p.affine();
  const auto known = known_ranges_.find(base);
  if (known == known_ranges_.end()) return sum;
  return intersect(sum, (known->second * exactly(scale)) + exactly(offset));
}

bool Solver::proves(SymOp comparison, const Polynomial& a, const Polynomial& b) const {
  // A slice's end is often this. A size beyond it would have been an error.
  if (comparison == SymOp::kLe && b == INT64_MAX) return true;
  int steps_left = kMostSteps;
  try {
    const Polynomial gap = b - a;
    if (comparison == SymOp::kNe) return proves_unequal(gap);
    if (comparison == SymOp::kEq && !never_negative(-gap, steps_left)) return false;
    return never_negative(comparison == SymOp::kLt ? gap - 1 : gap, steps_left);
  } catch (const TooLarge&) {
    return false;
  }
}

bool Solver::proves_unequal(const Polynomial& difference) const {
  if (proves(SymOp::kLt, difference, 0) || proves(SymOp::kLt, 0, difference)) return true;
  if (difference.is_constant()) return false;
  const auto [base, scale, offset] = difference.affine();
  return offset % scale != 0 || known_unequal_.contains({base, -offset / scale});
}

/// Writes `p` as `slope * x + rest` for its newest atom. Where the slope has one sign, `p` is least
/// at a bound of `x`, and that bound holds only older atoms.
bool Solver::never_negative(const Polynomial& p, int& steps_left) const {
  if (bounds(p).least >= 0) return true;
  if (p.is_constant() || hint(p) < 0 || --steps_left < 0) return false;
  const AtomId id = p.lead().first[0];
  const Atom& x = atoms_[id];
  const auto [slope, rest] = p.divided_by(Polynomial::of(id));
  for (const bool rising : {true, false}) {
    if (!never_negative(rising ? slope : -slope, steps_left)) continue;
    const int64_t worst = rising ? x.range.least : x.range.most;
    if (is_finite(worst) && never_negative((slope * worst) + rest, steps_left)) return true;
    if (!x.symbol && never_negative_by_operands(x, rising, slope, rest, steps_left)) return true;
  }
  // A minimum or a maximum is one of its operands.
  return !x.symbol && (x.op == SymOp::kMin || x.op == SymOp::kMax) &&
         never_negative((slope * x.left) + rest, steps_left) &&
         never_negative((slope * x.right) + rest, steps_left);
}

bool Solver::never_negative_by_operands(const Atom& x, bool rising, const Polynomial& slope,
                                        const Polynomial& rest, int& steps_left) const {
  const auto holds_at = [&](const Polynomial& bound) {
    return never_negative((slope * bound) + rest, steps_left);
  };
  if (x.op == SymOp::kMin || x.op == SymOp::kMax) {
    return rising == (x.op == SymOp::kMax) && (holds_at(x.left) || holds_at(x.right));
  }
  if (x.op == SymOp::kFloorDiv && x.right.is_constant()) {
    // The divisor times x is the dividend less a remainder.
    const int64_t divisor = x.right.constant();
    const auto remainder = atom_ids_.find({SymOp::kMod, x.left, x.right});
    const int64_t most_lost =
        remainder == atom_ids_.end() ? divisor - 1 : atoms_[remainder->second].range.most;
    const Polynomial scaled = (slope * (x.left - (rising ? most_lost : 0))) + (rest * divisor);
    return never_negative(scaled + (divisor - 1), steps_left);
  }
  if (rising) return false;
  return (x.op == SymOp::kMod && holds_at(x.right - 1)) ||
         (never_negative(x.left, steps_left) && holds_at(x.left));
}

}  // namespace opdock::symbolic
