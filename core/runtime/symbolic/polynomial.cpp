#include "polynomial.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>

namespace opdock::symbolic {

void Polynomial::add(const Monomial& monomial, int64_t coefficient) {
  if (coefficient == 0) return;
  const auto term = terms_.try_emplace(monomial, 0).first;
  int64_t& sum = term->second;
  if (__builtin_add_overflow(sum, coefficient, &sum) || sum == INT64_MIN) throw TooLarge();
  if (sum == 0) terms_.erase(term);
}

int64_t Polynomial::constant() const {
  return !terms_.empty() && terms_.begin()->first.empty() ? terms_.begin()->second : 0;
}

std::optional<AtomId> Polynomial::atom() const {
  if (terms_.size() != 1 || lead().second != 1 || lead().first.size() != 1) return std::nullopt;
  return lead().first[0];
}

Polynomial Polynomial::positive_part() const {
  Polynomial part = *this;
  std::erase_if(part.terms_, [](const auto& term) { return term.second < 0; });
  return part;
}

Polynomial Polynomial::common_factor(const Polynomial& other) const {
  Monomial shared = lead().first;
  int64_t divisor = 0;
  for (const Terms* terms : {&terms_, &other.terms_}) {
    for (const auto& [monomial, coefficient] : *terms) {
      divisor = std::gcd(divisor, coefficient);
      Monomial kept;
      std::ranges::set_intersection(shared, monomial, std::back_inserter(kept), std::greater());
      shared = std::move(kept);
    }
  }
  return {shared, divisor};
}

Polynomial::Division Polynomial::divided_by(const Polynomial& divisor) const {
  const auto& [atoms, number] = divisor.lead();
  Division result;
  for (Polynomial rest = *this; !rest.terms_.empty();) {
    const auto& [monomial, coefficient] = rest.lead();
    if (coefficient / number == 0 || !std::ranges::includes(monomial, atoms, std::greater())) {
      result.remainder.terms_.insert(rest.terms_.extract(std::prev(rest.terms_.end())));
      continue;
    }
    Monomial left;
    std::ranges::set_difference(monomial, atoms, std::back_inserter(left), std::greater());
    const Polynomial step(left, coefficient / number);
    result.quotient = std::move(result.quotient) + step;
    rest = std::move(rest) - (step * divisor);
  }
  return result;
}

Polynomial::Affine Polynomial::affine() const {
  Affine result{*this, 0, constant()};
  result.base.terms_.erase(Monomial());
  for (const auto& term : result.base.terms_) result.scale = std::gcd(result.scale, term.second);
  if (lead().second < 0) result.scale = -result.scale;
  for (auto& term : result.base.terms_) term.second /= result.scale;
  return result;
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [monomial, coefficient] : b.terms_) a.add(monomial, coefficient);
  return a;
}

Polynomial operator-(Polynomial a, const Polynomial& b) {
  for (const auto& [monomial, coefficient] : b.terms_) a.add(monomial, -coefficient);
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [left, x] : a.terms_) {
    for (const auto& [right, y] : b.terms_) {
      Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both), std::greater());
      int64_t coefficient = 0;
      if (__builtin_mul_overflow(x, y, &coefficient)) throw TooLarge();
      product.add(both, coefficient);
    }
  }
  return product;
}

}  // namespace opdock::symbolic
