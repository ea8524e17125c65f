// Naming expressions, and remembering answers.
#include "solver.hpp"

#include <opdock/fail.hpp>

#include <algorithm>

namespace opdock::symbolic {
namespace {

/// The most symbols and operations in an expression, written out. It bounds every recursion.
constexpr size_t kMostWeight = 512;

}  // namespace

size_t Solver::Question::Hash::operator()(const Question& question) const noexcept {
  constexpr size_t kOdd = 0x9e3779b97f4a7c15;
  const size_t kind = (2 * static_cast<size_t>(question.op)) + (question.for_all_values ? 1 : 0);
  return (((static_cast<size_t>(question.a) * kOdd) + question.b) * kOdd) + kind;
}

size_t Solver::index_of(SymInt size) const {
  const size_t index = static_cast<size_t>(size.bits()) % (size_t{1} << kIndexBits);
  if (serial_of(size) == serial_ && index < expressions_.size()) return index;
  ShapeEnv::of(size);  // it may have ended
  fail(
      "sizes of two ShapeEnvs meet; make the tensors symbolic in the same one, or pass a tensor "
      "from outside a symbolic trace as one of its inputs");
}

Polynomial Solver::polynomial(SymInt size) const {
  return size.is_symbolic() ? *expressions_[index_of(size)].polynomial : size.bits();
}

int64_t Solver::hint(SymInt size) const {
  return size.is_symbolic() ? expressions_[index_of(size)].hint : size.bits();
}

int64_t Solver::hint(const Polynomial& p) const {
  __int128_t sum = 0;
  for (const auto& [monomial, coefficient] : p.terms()) {
    int64_t term = coefficient;
    for (const AtomId id : monomial) {
      if (__builtin_mul_overflow(term, atoms_[id].hint, &term)) throw TooLarge();
    }
    sum += term;
  }
  const auto value = static_cast<int64_t>(sum);
  if (value != sum || SymInt(value).is_symbolic()) throw TooLarge();
  return value;
}

size_t Solver::weight(const Polynomial& p) const {
  size_t sum = 0;
  for (const auto& term : p.terms()) {
    ++sum;
    for (const AtomId id : term.first) sum += atoms_[id].weight;
  }
  return sum;
}

SymInt Solver::name(const Polynomial& p) {
  const int64_t example = hint(p);
  if (p.is_constant()) return example;
  if (expressions_.size() >> kIndexBits != 0) {
    fail(ErrorCode::kOutOfMemory, "a ShapeEnv holds at most {} expressions", expressions_.size());
  }
  const auto [entry, added] = expression_indices_.try_emplace(p, expressions_.size());
  if (added) expressions_.push_back({&entry->first, example, std::nullopt});
  return static_cast<int64_t>((SymInt::kTag << 56U) | (uint64_t{serial_} << kIndexBits) |
                              entry->second);
}

SymInt Solver::add_symbol(int64_t example, SizeRange range, std::string label) {
  atoms_.push_back({.symbol = symbols_.size(), .hint = example, .range = range});
  const SymInt size = name(Polynomial::of(static_cast<AtomId>(atoms_.size() - 1)));
  symbols_.push_back({std::move(label), size, range});
  return size;
}

SymInt Solver::compute(SymOp op, SymInt a, SymInt b) {
  const int64_t example = evaluate(op, hint(a), hint(b));
  const bool divides = op == SymOp::kFloorDiv || op == SymOp::kMod;
  const bool flips = divides && hint(b) < 0;
  if (divides) require(SymOp::kLt, flips ? b : 0, flips ? 0 : b, false);
  try {
    const Polynomial sign = flips ? -1 : 1;
    const Polynomial result = combine(op, sign * current(a), sign * current(b));
    if (weight(result) > kMostWeight) throw TooLarge();
    return name(op == SymOp::kMod ? sign * result : result);
  } catch (const TooLarge&) {
    for (const SymInt operand : {a, b}) require(SymOp::kEq, operand, hint(operand), false);
    return example;
  }
}

SymInt Solver::apply(SymOp op, SymInt a, SymInt b, bool layout_only) {
  const Question question{op, false, a.bits(), b.bits()};
  const auto known = answers_.find(question);
  if (known != answers_.end() && (layout_only || !known->second.layout_only)) {
    return known->second.value;
  }
  if (!is_comparison(op)) {
    const SymInt result = compute(op, a, b);
    answers_.insert_or_assign(question, Answer{result, false});
    return result;
  }
  const int64_t holds = evaluate(op, hint(a), hint(b));
  if (holds != 0) {
    require(op, a, b, layout_only);
  } else if (op == SymOp::kEq || op == SymOp::kNe) {
    require(op == SymOp::kEq ? SymOp::kNe : SymOp::kEq, a, b, layout_only);
  } else {
    require(op == SymOp::kLt ? SymOp::kLe : SymOp::kLt, b, a, layout_only);
  }
  answers_.insert_or_assign(question, Answer{holds, layout_only});
  return holds;
}

bool Solver::always(SymOp comparison, SymInt a, SymInt b) {
  if (evaluate(comparison, hint(a), hint(b)) == 0) return false;
  const Question question{comparison, true, a.bits(), b.bits()};
  if (const auto known = answers_.find(question); known != answers_.end()) {
    return known->second.value.bits() != 0;
  }
  bool proved = false;
  try {
    proved = (!a.is_symbolic() && !b.is_symbolic()) || proves(comparison, current(a), current(b));
  } catch (const TooLarge&) {
    proved = false;
  }
  answers_.emplace(question, Answer{proved ? 1 : 0, false});
  return proved;
}

SymInt Solver::simplify(SymInt size) {
  try {
    return name(current(size));
  } catch (const TooLarge&) {
    return size;
  }
}

SizeRange Solver::range(SymInt size) {
  const SymInt simple = simplify(size);
  return simple.is_symbolic() ? bounds(polynomial(simple)) : SizeRange{hint(size), hint(size)};
}

std::optional<size_t> Solver::position(SymInt size) const {
  if (!size.is_symbolic()) return std::nullopt;
  const std::optional<AtomId> id = expressions_[index_of(size)].polynomial->atom();
  return id ? atoms_[*id].symbol : std::nullopt;
}

SymTerm Solver::split(const Polynomial& p) {
  if (const std::optional<AtomId> id = p.atom()) {
    return {atoms_[*id].op, name(atoms_[*id].left), name(atoms_[*id].right)};
  }
  const auto& [monomial, coefficient] = *p.terms().begin();
  if (p.terms().size() > 1) {
    const Polynomial added = p.positive_part();
    if (added != p && added != 0) return {SymOp::kSub, name(added), name(added - p)};
    const Polynomial least(monomial, coefficient);
    return {SymOp::kAdd, name(p - least), name(least)};
  }
  if (coefficient != 1) return {SymOp::kMul, name({monomial, 1}), coefficient};
  return {SymOp::kMul, name({{monomial.begin() + 1, monomial.end()}, 1}),
          name(Polynomial::of(monomial[0]))};
}

std::optional<SymTerm> Solver::last_step(SymInt size) {
  if (!size.is_symbolic()) fail("{} is a plain number, which takes no step", size.bits());
  const size_t index = index_of(size);
  if (expressions_[index].last_step || position(size)) return expressions_[index].last_step;
  try {
    const SymTerm step = split(*expressions_[index].polynomial);
    return expressions_[index].last_step = step;
  } catch (const TooLarge&) {
    fail("a part of the size {} is too large", text(size));
  }
}

}  // namespace opdock::symbolic
