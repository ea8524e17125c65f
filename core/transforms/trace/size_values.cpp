#include "size_values.hpp"

#include <opdock/describe_symbolic.hpp>
#include <opdock/fail.hpp>
#include <opdock/ir/size_operators.hpp>

#include <fmt/format.h>

namespace opdock::tracing {

std::string SizeValues::unused_name(const std::string& wanted) const {
  std::string name = wanted;
  for (size_t n = symbols_.size(); name.empty() || symbols_.contains(name); ++n) {
    name = fmt::format("s{}", n);
  }
  return name;
}

SymInt SizeValues::symbol(int64_t example, SizeRange range, const std::string& name) {
  if (const auto found = symbols_.find(name); found != symbols_.end()) {
    const SymInt size = found->second;
    if (size.hint() != example) {
      fail("the dimensions named {} are {} and {} in the examples; they must be equal", name,
           size.hint(), example);
    }
    if (range != SizeRange{.least = 1} && range != env_->symbols()[*env_->position(size)].range) {
      fail("the dimensions named {} have different ranges; give the range with the first", name);
    }
    return size;
  }
  if (env_ == nullptr) {
    env_ = ShapeEnv::make();
    graph_.set_shape_env(env_);
  }
  const std::string unused = unused_name(name);
  return symbols_[unused] = env_->symbol(example, range, unused);
}

SymInt SizeValues::adopt(SymInt size) {
  if (!is_foreign(size)) return size;
  if (const auto found = adopted_.find(size.bits()); found != adopted_.end()) return found->second;
  const ShapeEnv& owner = ShapeEnv::of(size);
  SymInt own = size.hint();
  if (const std::optional<size_t> position = owner.position(size)) {
    const Symbol theirs = owner.symbols()[*position];
    own = symbol(size.hint(), theirs.range, unused_name(theirs.name));
  } else if (size.hint() >= 1) {
    own = symbol(size.hint());
  }
  return adopted_[size.bits()] = own;
}

SymInt SizeValues::capture(SymInt size) {
  if (!is_foreign(size)) return size;
  const SymInt own = adopt(size);
  if (!captured_.insert(size.bits()).second) return own;
  const ir::ValueId id = graph_.add_constant({.name = fmt::format("c{}", graph_.constants().size()),
                                              .held = Value(ValueRef(size)),
                                              .number = own});
  if (own.is_symbolic()) known_[own.bits()].value = id;
  return own;
}

void SizeValues::add_source(ir::ValueId tensor) {
  const std::vector<SymInt>& sizes = graph_[tensor].meta->sizes;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (!sizes[d].is_symbolic()) continue;
    Known& known = known_[sizes[d].bits()];
    if (!known.source) known.source = {tensor, static_cast<int64_t>(d)};
  }
}

void SizeValues::note(const SymTerm& term, SymInt result) {
  // Past this, the canonical form is shorter, and `build` stays shallow.
  constexpr int kDeepest = 32;
  int depth = 0;
  for (const SymInt operand : {term.left, term.right}) {
    if (operand.is_symbolic()) depth = std::max(depth, known_[operand.bits()].depth + 1);
  }
  if (depth <= kDeepest) known_.try_emplace(result.bits(), Known{{}, {}, term, depth});
}

ir::ValueId SizeValues::add_node(const Operator& op, ir::Operand a, ir::Operand b, SymInt result) {
  ir::ValueInfo info{.number = result};
  return graph_.add_call(op, {std::move(a), std::move(b)}, {&info, 1}).results.front();
}

ir::ValueId SizeValues::build(SymInt size, bool as_computed) {
  Known& known = known_[size.bits()];
  if (known.value) return *known.value;
  if (known.source) {
    const auto [tensor, dim] = *known.source;
    return known.value.emplace(add_node(ir::sym_size_operator(), tensor, Value(dim), size));
  }
  // The parts of the canonical form may have been computed from this very size.
  as_computed = as_computed && known.term;
  const std::optional<SymTerm> term = as_computed ? known.term : env_->last_step(size);
  if (!term) fail("the symbol {} is the size of no input, so a replay could not know it", size);
  const auto operand = [&](SymInt part) -> ir::Operand {
    if (!part.is_symbolic()) return Value(part.bits());
    return build(part, as_computed);
  };
  ir::Operand left = operand(term->left);
  ir::Operand right = operand(term->right);
  return known.value.emplace(
      add_node(*ir::size_operator(term->op), std::move(left), std::move(right), size));
}

}  // namespace opdock::tracing
