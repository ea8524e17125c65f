// Recording guards, and learning from them.
#include <algorithm>
#include <ranges>

#include "interval.hpp"
#include "solver.hpp"

namespace opdock::symbolic {
namespace {

/// A symbol gives way only to so small an expression, lest later ones grow.
constexpr size_t kMostSolutionWeight = 8;

}  // namespace

/// The comparison must be true in the example.
void Solver::require(SymOp comparison, SymInt a, SymInt b, bool layout_only) {
  if (always(comparison, a, b)) return;
  try {
    require_canonical(comparison, current(a), current(b), layout_only);
  } catch (const TooLarge&) {
    record({{comparison, a, b}, layout_only});
  }
  if (layout_only) return;
  ++facts_;
  answers_ = decltype(answers_)();
}

/// What is known of `b % 2` holds for `a % 2` once `b` has given way to `a`.
void Solver::carry_ranges_over() try {
  ++facts_;
  for (size_t id = 0, count = atoms_.size(); id < count; ++id) {
    const Atom& x = atoms_[id];
    if (x.symbol) continue;
    const Polynomial now = combine(x.op, rewritten(x.left), rewritten(x.right));
    if (now.atom()) learn_range(now, x.range);
  }
} catch (const TooLarge&) {
  return;  // what is not carried over only costs guards
}

void Solver::require_canonical(SymOp comparison, const Polynomial& a, const Polynomial& b,
                               bool layout_only) {
  Polynomial excess = a - b;
  if (excess.is_constant()) return;
  excess = excess.divided_by(positive_factor(excess)).quotient;
  if (excess.is_constant()) return;
  if (comparison == SymOp::kEq && require_choice(excess, layout_only)) return;
  if (comparison == SymOp::kLt) excess = excess + 1;
  const auto [base, scale, offset] = excess.affine();
  const bool ordered = comparison == SymOp::kLt || comparison == SymOp::kLe;
  if (!ordered && offset % scale != 0) return;
  const int64_t bound = scale > 0 ? floor_div(-offset, scale) : -floor_div(-offset, -scale);

  // `base` against `bound`, with no negative term but a number.
  const Polynomial added = base.positive_part();
  SymInt left = name(added);
  SymInt right = name(added - base + bound);
  if (ordered ? scale < 0 : right.is_symbolic()) std::swap(left, right);
  record({{ordered ? SymOp::kLe : comparison, left, right}, layout_only});
  if (layout_only) return;
  if (comparison == SymOp::kNe) return learn_unequal(base, bound);
  learn_range(base, between(ordered && scale > 0 ? -kEndless : bound,
                            ordered && scale < 0 ? kEndless : bound));
  if (!ordered) solve(base - bound);
}

/// `min(n, 512) == n` reads better, and teaches more, as `n <= 512`. False if it has no such form.
bool Solver::require_choice(const Polynomial& zero, bool layout_only) {
  const AtomId id = zero.lead().first[0];
  const Atom& x = atoms_[id];
  if (x.symbol || (x.op != SymOp::kMin && x.op != SymOp::kMax)) return false;
  const Polynomial chosen = Polynomial::of(id) - (zero.lead().second > 0 ? zero : -zero);
  if (chosen != x.left && chosen != x.right) return false;
  const Polynomial& other = chosen == x.left ? x.right : x.left;
  const bool least = x.op == SymOp::kMin;
  require_canonical(SymOp::kLe, least ? chosen : other, least ? other : chosen, layout_only);
  return true;
}

void Solver::record(const Guard& guard) {
  const auto [entry, added] =
      guard_indices_.try_emplace({guard.op, guard.left.bits(), guard.right.bits()}, guards_.size());
  if (added) guards_.push_back(guard);
  guards_[entry->second].layout_only &= guard.layout_only;
}

void Solver::learn_range(const Polynomial& base, SizeRange range) {
  const std::optional<AtomId> id = base.atom();
  SizeRange& known = id ? atoms_[*id].range : known_ranges_[base];
  known = intersect(known, range);
}

void Solver::learn_unequal(const Polynomial& base, int64_t value) {
  known_unequal_.emplace(base, value);
  if (!is_finite(value)) return;
  const SizeRange range = bounds(base);
  if (value == range.least) learn_range(base, between(value + 1, kEndless));
  if (value == range.most) learn_range(base, between(-kEndless, value - 1));
}

bool Solver::mentions(const Polynomial& p, AtomId id) const {
  for (const auto& term : p.terms()) {
    for (const AtomId own : term.first) {
      const Atom& x = atoms_[own];
      if (own == id || mentions(x.left, id) || mentions(x.right, id)) return true;
    }
  }
  return false;
}

/// Replaces the newest symbol that the equation can be solved for.
void Solver::solve(const Polynomial& zero) {
  for (const auto& [monomial, coefficient] : std::views::reverse(zero.terms())) {
    if (monomial.size() != 1 || (coefficient != 1 && coefficient != -1)) continue;
    Atom& x = atoms_[monomial[0]];
    const Polynomial solution = Polynomial::of(monomial[0]) - (zero * coefficient);
    if (!x.symbol || weight(solution) > kMostSolutionWeight || mentions(solution, monomial[0])) {
      continue;
    }
    x.solution = solution;
    if (solution.is_constant()) return;
    carry_ranges_over();
    const auto [base, scale, offset] = solution.affine();
    if (scale == 1) learn_range(base, x.range + exactly(-offset));
    return;
  }
}

}  // namespace opdock::symbolic
