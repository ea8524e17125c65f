// The canonical form of a symbolic size.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace opdock::symbolic {

/// Thrown for a coefficient that overflows or an expression too large to keep. It never leaves the
/// Solver, which then gives up the proof or specializes.
struct TooLarge {};

/// Rounds down. The quotient must fit.
constexpr int64_t floor_div(int64_t a, int64_t b) {
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

/// A factor that is no sum or product, numbered by age.
using AtomId = uint32_t;
/// A product of atoms, newest first, which makes `<` an order that multiplication keeps.
using Monomial = std::vector<AtomId>;

/// A sum of monomials with coefficients, none of which is 0 or INT64_MIN.
class Polynomial {
 public:
  using Terms = std::map<Monomial, int64_t>;
  struct Division;
  struct Affine;

  Polynomial() = default;
  Polynomial(int64_t constant) { add({}, constant); }
  Polynomial(const Monomial& monomial, int64_t coefficient) { add(monomial, coefficient); }
  static Polynomial of(AtomId atom) { return {{atom}, 1}; }

  const Terms& terms() const { return terms_; }
  /// The greatest term, which holds the newest atom. There must be one.
  const Terms::value_type& lead() const { return *terms_.rbegin(); }
  bool is_constant() const { return terms_.empty() || lead().first.empty(); }
  /// The term that has no atom.
  int64_t constant() const;
  /// Its atom, if it is exactly one.
  std::optional<AtomId> atom() const;
  /// The terms whose coefficients are positive.
  Polynomial positive_part() const;
  /// The greatest positive term that divides each of these and each of `other`'s.
  Polynomial common_factor(const Polynomial& other = {}) const;

  /// Long division, with coefficients rounded toward 0.
  Division divided_by(const Polynomial& divisor) const;
  /// It must not be constant.
  Affine affine() const;

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator-(Polynomial a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  Polynomial operator-() const { return 0 - *this; }
  friend auto operator<=>(const Polynomial&, const Polynomial&) = default;

 private:
  void add(const Monomial& monomial, int64_t coefficient);

  Terms terms_;
};

struct Polynomial::Division {
  Polynomial quotient;
  Polynomial remainder;
};

/// `scale * base + offset`, with one `base` for all polynomials that differ only in the other two.
struct Polynomial::Affine {
  Polynomial base;
  int64_t scale;
  int64_t offset;
};

}  // namespace opdock::symbolic
