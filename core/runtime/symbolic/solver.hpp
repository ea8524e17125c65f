// What a ShapeEnv does, behind its lock.
#pragma once

#include <opdock/shape_env.hpp>

#include <deque>
#include <mutex>
#include <set>
#include <tuple>
#include <unordered_map>

#include "polynomial.hpp"

namespace opdock::symbolic {

/// A name is the tag, then its ShapeEnv's serial, then this many bits of index.
inline constexpr unsigned kIndexBits = 24;

constexpr uint32_t serial_of(SymInt size) {
  return static_cast<uint32_t>(static_cast<uint64_t>(size.bits()) >> kIndexBits);
}

constexpr bool is_comparison(SymOp op) { return op >= SymOp::kEq; }

/// `op` on plain numbers. Overflow and division by zero are errors.
int64_t evaluate(SymOp op, int64_t a, int64_t b);

class Solver {
 public:
  /// The only way to a Solver. Nothing that holds one may use SymInt's operators, which would run
  /// size modes and take the lock again.
  class Locked {
   public:
    explicit Locked(const ShapeEnv& env) : solver_(*env.solver_), lock_(solver_.mutex_) {}
    explicit Locked(SymInt size) : Locked(ShapeEnv::of(size)) {}
    Solver* operator->() const { return &solver_; }

   private:
    Solver& solver_;
    std::scoped_lock<std::mutex> lock_;
  };

  explicit Solver(uint32_t serial) : serial_(serial) {}
  uint32_t serial() const { return serial_; }

  SymInt add_symbol(int64_t example, SizeRange range, std::string label);
  const std::vector<Symbol>& symbols() const { return symbols_; }
  const std::vector<Guard>& guards() const { return guards_; }

  int64_t hint(SymInt size) const;
  SymInt apply(SymOp op, SymInt a, SymInt b, bool layout_only);
  bool always(SymOp comparison, SymInt a, SymInt b);
  SymInt simplify(SymInt size);
  SizeRange range(SymInt size);
  std::optional<SymTerm> last_step(SymInt size);
  std::optional<size_t> position(SymInt size) const;
  std::string text(SymInt size) const;

 private:
  /// A symbol, or `op` of two polynomials: kMin, kMax, or kFloorDiv or kMod by a positive one.
  struct Atom {
    std::optional<size_t> symbol = std::nullopt;
    SymOp op = SymOp::kMin;
    Polynomial left = {};
    Polynomial right = {};
    int64_t hint = 0;
    SizeRange range = {};
    size_t weight = 1;
    /// What a guard says that a symbol equals.
    std::optional<Polynomial> solution = std::nullopt;
    /// The atom as `rewritten` left it when there were `rewritten_at` facts.
    Polynomial rewritten = {};
    size_t rewritten_at = 0;
  };

  struct Expression {
    const Polynomial* polynomial;
    int64_t hint;
    std::optional<SymTerm> last_step;
  };

  struct Question {
    SymOp op;
    bool for_all_values;
    int64_t a;
    int64_t b;

    friend bool operator==(const Question&, const Question&) = default;
    struct Hash {
      size_t operator()(const Question& question) const noexcept;
    };
  };

  struct Answer {
    SymInt value;
    bool layout_only;  ///< it rests on a guard that other callers must not rely on
  };

  // solver.cpp: names, and the way in.
  size_t index_of(SymInt size) const;
  Polynomial polynomial(SymInt size) const;
  SymInt name(const Polynomial& p);
  int64_t hint(const Polynomial& p) const;
  size_t weight(const Polynomial& p) const;
  SymInt compute(SymOp op, SymInt a, SymInt b);
  SymTerm split(const Polynomial& p);

  // rewrite.cpp: the canonical form.
  Polynomial current(SymInt size);
  Polynomial rewritten(const Polynomial& p);
  Polynomial rewritten(AtomId id);
  Polynomial combine(SymOp op, const Polynomial& a, const Polynomial& b);
  Polynomial divide(SymOp op, const Polynomial& a, const Polynomial& b);
  Polynomial extreme(SymOp op, const Polynomial& a, const Polynomial& b);
  Polynomial atom(SymOp op, const Polynomial& a, const Polynomial& b);
  Polynomial positive_factor(const Polynomial& a, const Polynomial& b = {}) const;
  std::optional<AtomId> addend(const Polynomial& p, SymOp op) const;

  // prove.cpp: what holds for all values.
  SizeRange bounds(const Polynomial& p) const;
  bool proves(SymOp comparison, const Polynomial& a, const Polynomial& b) const;
  bool proves_unequal(const Polynomial& difference) const;
  bool never_negative(const Polynomial& p, int& steps_left) const;
  bool never_negative_by_operands(const Atom& x, bool rising, const Polynomial& slope,
                                  const Polynomial& rest, int& steps_left) const;

  // guards.cpp
  void require(SymOp comparison, SymInt a, SymInt b, bool layout_only);
  void require_canonical(SymOp comparison, const Polynomial& a, const Polynomial& b,
                         bool layout_only);
  bool require_choice(const Polynomial& zero, bool layout_only);
  void record(const Guard& guard);
  void learn_range(const Polynomial& base, SizeRange range);
  void carry_ranges_over();
  void learn_unequal(const Polynomial& base, int64_t value);
  void solve(const Polynomial& zero);
  bool mentions(const Polynomial& p, AtomId id) const;

  // describe.cpp
  std::string text(const Polynomial& p) const;
  std::string text(const Monomial& monomial, int64_t magnitude, bool negated) const;
  std::string text(const Atom& atom, bool alone) const;

  const uint32_t serial_;
  std::mutex mutex_;
  std::vector<Symbol> symbols_;

  std::deque<Atom> atoms_;
  std::map<std::tuple<SymOp, Polynomial, Polynomial>, AtomId> atom_ids_;
  std::vector<Expression> expressions_;
  std::map<Polynomial, size_t> expression_indices_;

  std::vector<Guard> guards_;
  std::map<std::tuple<SymOp, int64_t, int64_t>, size_t> guard_indices_;
  /// How many guards have become facts. Each empties `answers_`.
  size_t facts_ = 0;
  /// Facts about the bases of Polynomial::Affine.
  std::map<Polynomial, SizeRange> known_ranges_;
  std::set<std::pair<Polynomial, int64_t>> known_unequal_;
  std::unordered_map<Question, Answer, Question::Hash> answers_;
};

}  // namespace opdock::symbolic
