#include <opdock/describe_symbolic.hpp>
#include <opdock/fail.hpp>
#include <opdock/shape_env.hpp>

#include <fmt/format.h>

#include <array>
#include <atomic>

#include "solver.hpp"

namespace opdock {
namespace {

using Locked = symbolic::Solver::Locked;

/// Finds a ShapeEnv by its serial with no lock. Its place is the serial's low bits.
struct Slot {
  std::atomic<uint32_t> serial;
  std::atomic<ShapeEnv*> env;
};
constinit std::array<Slot, size_t{1} << 16U> slots{};

Slot& slot_of(uint32_t serial) { return slots[serial % slots.size()]; }

uint32_t claim_serial() {
  static constinit std::atomic<uint32_t> last = 0;
  for (size_t tries = 0; tries < slots.size(); ++tries) {
    const uint32_t serial = ++last;
    uint32_t unused = 0;
    if (serial != 0 && slot_of(serial).serial.compare_exchange_strong(unused, serial))
      return serial;
  }
  fail(ErrorCode::kOutOfMemory, "{} ShapeEnvs exist; free some symbolic tensors or graphs",
       slots.size());
}

/// Adds the positions of the symbols in `size`.
void find_symbols(const ShapeEnv& env, SymInt size, std::set<size_t>& positions) {
  if (!size.is_symbolic()) return;
  if (const std::optional<SymTerm> step = env.last_step(size)) {
    find_symbols(env, step->left, positions);
    find_symbols(env, step->right, positions);
  } else {
    positions.insert(*env.position(size));
  }
}

std::optional<Violation> violation_of(const ShapeEnv& env, const SymTerm& guard,
                                      SymIntList values) {
  const SymInt left = env.substitute(guard.left, values);
  const SymInt right = env.substitute(guard.right, values);
  if (SymInt::apply(guard.op, left, right).bits() != 0) return std::nullopt;
  std::set<size_t> positions;
  for (const SymInt side : {guard.left, guard.right}) find_symbols(env, side, positions);
  const std::vector<Symbol> symbols = env.symbols();
  std::string text = describe(guard);
  for (const size_t i : positions) {
    text += fmt::format("{} {} is {}", i == *positions.begin() ? ", but" : " and", symbols[i].name,
                        values[i].hint());
  }
  return Violation{std::move(text), {positions.begin(), positions.end()}};
}

}  // namespace

std::shared_ptr<ShapeEnv> ShapeEnv::make() { return std::shared_ptr<ShapeEnv>(new ShapeEnv()); }

ShapeEnv::ShapeEnv() : solver_(std::make_unique<symbolic::Solver>(claim_serial())) {
  slot_of(solver_->serial()).env = this;
}

ShapeEnv::~ShapeEnv() {
  Slot& slot = slot_of(solver_->serial());
  slot.env = nullptr;
  slot.serial = 0;
}

ShapeEnv& ShapeEnv::of(SymInt size) {
  if (!size.is_symbolic()) fail("{} is a plain number, which has no ShapeEnv", size.bits());
  const uint32_t serial = symbolic::serial_of(size);
  const Slot& slot = slot_of(serial);
  ShapeEnv* env = slot.env;
  if (env == nullptr || slot.serial != serial) {
    fail("a symbolic size has outlived its ShapeEnv; keep that, or a tensor or graph that uses it");
  }
  return *env;
}

SymInt ShapeEnv::symbol(int64_t example, SizeRange range, std::string name) {
  if (SymInt(example).is_symbolic()) fail("an example must be a plain number; pass its hint()");
  if (example < range.least || example > range.most) {
    fail("the example {} is outside the symbol's range, from {} to {}", example, range.least,
         range.most);
  }
  const Locked solver(*this);
  if (name.empty()) name = fmt::format("s{}", solver->symbols().size());
  return solver->add_symbol(example, range, std::move(name));
}

bool ShapeEnv::owns(SymInt size) const {
  return size.is_symbolic() && symbolic::serial_of(size) == solver_->serial();
}

std::vector<Symbol> ShapeEnv::symbols() const { return Locked(*this)->symbols(); }
std::vector<Guard> ShapeEnv::guards() const { return Locked(*this)->guards(); }
SymInt ShapeEnv::simplify(SymInt size) const { return Locked(*this)->simplify(size); }
SizeRange ShapeEnv::range(SymInt size) const { return Locked(*this)->range(size); }

std::optional<SymTerm> ShapeEnv::last_step(SymInt size) const {
  return Locked(*this)->last_step(size);
}

std::optional<size_t> ShapeEnv::position(SymInt size) const {
  return Locked(*this)->position(size);
}

SymInt ShapeEnv::substitute(SymInt size, SymIntList values) const {
  if (!size.is_symbolic()) return size;
  if (const std::optional<SymTerm> step = last_step(size)) {
    const SymInt left = substitute(step->left, values);
    return SymInt::apply(step->op, left, substitute(step->right, values));
  }
  const size_t at = *position(size);
  if (at >= values.size()) fail("{} has no value; give one for each symbol", size);
  return values[at];
}

std::optional<Violation> ShapeEnv::violation(SymIntList values, bool with_layout) const {
  std::vector<Guard> conditions;
  for (const auto& [name, size, range] : symbols()) {
    if (range.least != INT64_MIN) conditions.push_back({{SymOp::kLe, range.least, size}, false});
    if (range.most != INT64_MAX) conditions.push_back({{SymOp::kLe, size, range.most}, false});
  }
  for (const Guard& guard : guards()) conditions.push_back(guard);
  // In order, since a guard may divide by what an earlier one shows to be positive.
  for (const Guard& guard : conditions) {
    if (guard.layout_only && !with_layout) continue;
    if (auto found = violation_of(*this, guard, values)) return found;
  }
  return std::nullopt;
}

}  // namespace opdock
