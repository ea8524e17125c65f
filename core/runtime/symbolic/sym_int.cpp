#include <opdock/describe_symbolic.hpp>
#include <opdock/fail.hpp>
#include <opdock/size_mode.hpp>

#include <algorithm>

#include "solver.hpp"

namespace opdock {
namespace {

using Locked = symbolic::Solver::Locked;

constinit thread_local bool layout_only [[gnu::tls_model("initial-exec")]] = false;

/// True if it overflows.
bool calculate(SymOp op, int64_t a, int64_t b, int64_t& result) {
  if (op == SymOp::kAdd) return __builtin_add_overflow(a, b, &result);
  if (op == SymOp::kSub) return __builtin_sub_overflow(a, b, &result);
  if (op == SymOp::kMul) return __builtin_mul_overflow(a, b, &result);
  if (b == 0) fail("a size of {} cannot be divided by 0", a);
  if (b == -1) return op == SymOp::kFloorDiv && __builtin_sub_overflow(0, a, &result);
  const int64_t remainder = a % b;
  const bool wraps = remainder != 0 && (remainder < 0) != (b < 0);
  result = op == SymOp::kMod ? remainder + (wraps ? b : 0) : symbolic::floor_div(a, b);
  return false;
}

}  // namespace

int64_t symbolic::evaluate(SymOp op, int64_t a, int64_t b) {
  if (is_comparison(op)) return SymInt::always(op, a, b) ? 1 : 0;
  if (op == SymOp::kMin) return std::min(a, b);
  if (op == SymOp::kMax) return std::max(a, b);
  int64_t result = 0;
  if (calculate(op, a, b, result) || SymInt(result).is_symbolic()) {
    fail("a size of {} is too large", describe(SymTerm{op, a, b}));
  }
  return result;
}

SizeMode::~SizeMode() = default;

LayoutOnlyGuards::LayoutOnlyGuards() : outer_(std::exchange(layout_only, true)) {}
LayoutOnlyGuards::~LayoutOnlyGuards() { layout_only = outer_; }

SymInt SymInt::apply(SymOp op, SymInt a, SymInt b) {
  if (plain(a, b)) return symbolic::evaluate(op, a.bits_, b.bits_);
  if (const ModeFrame<SizeMode>* top = thread_state.size_modes) {
    const StackTop<SizeMode> below(thread_state.size_modes, top->below);
    return top->mode->handle(op, a, b);
  }
  return Locked(a.is_symbolic() ? a : b)->apply(op, a, b, layout_only);
}

int64_t SymInt::symbolic_hint() const { return Locked(*this)->hint(*this); }

int64_t SymInt::symbolic_specialize() const {
  const int64_t example = symbolic_hint();
  apply(SymOp::kEq, *this, example);
  return example;
}

bool SymInt::symbolic_always(SymOp comparison, SymInt a, SymInt b) {
  if (!symbolic::is_comparison(comparison)) fail("SymInt::always takes a comparison");
  if (a.bits_ == b.bits_) return always(comparison, 0, 0);
  if (a.is_symbolic() && b.is_symbolic() && symbolic::serial_of(a) != symbolic::serial_of(b)) {
    return false;
  }
  return Locked(a.is_symbolic() ? a : b)->always(comparison, a, b);
}

}  // namespace opdock
