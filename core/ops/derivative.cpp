#include <opdock/derivative.hpp>
#include <opdock/fail.hpp>

namespace opdock {
namespace {

constinit std::atomic<const Derivative*> derivatives[kMaxOperators];

}  // namespace

SymInt Outline::sym_size(int64_t d) const {
  if (d < -dim() || d >= dim()) {
    fail(ErrorCode::kOutOfRange, "a tensor of rank {} has no dimension {}", dim(), d);
  }
  return numbers_[d < 0 ? d + dim() : d];
}

const Derivative* find_derivative(const Operator& op) {
  return derivatives[op.index()].load(std::memory_order_acquire);
}

void define_derivative(const Derivative& derivative) {
  derivatives[derivative.op->index()].store(&derivative, std::memory_order_release);
}

}  // namespace opdock
