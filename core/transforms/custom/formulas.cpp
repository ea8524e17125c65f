// The derivative of a plugin's operator, in the form that autograd reads.
#include <opdock/derivative.hpp>

#include <list>

#include "custom_operator.hpp"
#include "derivative.hpp"
#include "evaluate.hpp"

namespace opdock::custom {
namespace {

using codegen::Action;
using codegen::Term;

/// A Formula's context.
struct Interpreted {
  const Term& term;
  const std::vector<size_t>& gives;
  const std::vector<Parameter>& parameters;
  std::vector<size_t> results;  ///< the position of the result in each of the last slots
  Positions outlines = 0;       ///< the tensors of which it reads no element
  Formula formula = {};
};

struct InterpretedDerivative {
  std::list<Interpreted> contexts;
  std::vector<Formula> formulas;
  std::vector<const Operator*> uses;
  Derivative derivative;
};

/// The slots of `grad` and `wanted` lie between the arguments and the results.
constexpr size_t kSlotsBetween = 2;

void note_reads(const Term& term, bool only_outline, Interpreted& context) {
  const size_t arguments = context.parameters.size();
  if (term.action == Action::kName && term.slot >= arguments + kSlotsBetween) {
    context.formula.reads_results |= 1U << context.results[term.slot - arguments - kSlotsBetween];
  } else if (term.action == Action::kName && term.slot < arguments &&
             context.parameters[term.slot].holds_tensors()) {
    const bool outline = only_outline && term.type == Type::kTensor;
    (outline ? context.outlines : context.formula.reads) |= 1U << term.slot;
  }
  const bool describes = term.action == Action::kPresent ||
                         (term.action >= Action::kDim && term.action <= Action::kDType);
  for (const Term& operand : term.operands) note_reads(operand, describes, context);
}

void run_formula(const RecordedCall& call, Tensor* gradients) {
  const auto& context = *static_cast<const Interpreted*>(call.context);
  const size_t arguments = context.parameters.size();
  std::vector<ValueRef> slots(call.args, call.args + arguments);
  std::vector<Tensor> stand_ins(arguments);
  for (size_t i = 0; i < arguments; ++i) {
    if (!has_position(context.outlines, i) || has_position(context.formula.reads, i)) continue;
    const Outline& outline = call.outlines[i];
    if (outline.defined()) stand_ins[i] = make_fake(outline.sym_sizes(), {}, outline.dtype());
    slots[i] = stand_ins[i];
  }
  std::vector<int64_t> wanted;
  wanted.reserve(context.gives.size());
  for (const size_t position : context.gives) wanted.push_back(has_position(call.wanted, position));
  slots.emplace_back(call.grad);
  slots.emplace_back(IntList(wanted));
  for (const size_t position : context.results) slots.push_back(call.results[position]);

  std::vector<Tensor> results = evaluate_tensors(context.term, slots);
  for (size_t i = 0; i < results.size(); ++i) gradients[context.gives[i]] = std::move(results[i]);
}

}  // namespace

void define_formulas(const CustomOperator& op) {
  const codegen::Entry& entry = op.source.entry;
  if (!entry.derivative || find_derivative(op) != nullptr) return;
  std::vector<size_t> results;
  for (const auto& [text, position] : codegen::result_names(entry)) results.push_back(position);

  static auto* const all = new std::list<InterpretedDerivative>;  // autograd points into it
  InterpretedDerivative& made = all->emplace_back();
  for (size_t i = 0; i < op.source.formulas.size(); ++i) {
    made.contexts.push_back(
        {op.source.formulas[i], (*entry.derivative)[i].gives, entry.signature.parameters, results});
    Interpreted& context = made.contexts.back();
    note_reads(context.term, false, context);
    for (const size_t position : context.gives) context.formula.gives |= 1U << position;
    context.formula.run = run_formula;
    context.formula.context = &context;
    made.formulas.push_back(context.formula);
    add_uses(context.term, made.uses);
  }
  made.derivative = {&op, made.formulas, entry.place.file(),
                     static_cast<uint32_t>(entry.derivative_line), made.uses};
  define_derivative(made.derivative);
}

}  // namespace opdock::custom
