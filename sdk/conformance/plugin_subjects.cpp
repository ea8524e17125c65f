#include "plugin_subjects.hpp"

#include <algorithm>
#include <list>

#include "cases/draft.hpp"
#include "custom/custom_operator.hpp"
#include "custom/evaluate.hpp"
#include "judge/rules.hpp"

namespace opdock::conformance {
namespace {

using codegen::Given;
using codegen::PluginEntry;

/// A WrittenCase's context.
struct InterpretedCase {
  const codegen::Case& written;
  const std::map<std::string, codegen::Term>& terms;
  std::vector<Letter> letters = {};
};

struct InterpretedSubject {
  std::list<InterpretedCase> contexts;
  std::vector<WrittenCase> cases;
};

Role role_of(const Given& given) {
  static const std::map<std::string, Role> roles{
      {"kAny", Role::kAny},
      {"kFinite", Role::kFinite},
      {"kPositive", Role::kPositive},
      {"kMask", Role::kMask},
      {"kIndex", Role::kIndex},
      {"kSignedIndex", Role::kSignedIndex},
      {"kDistinctIndex", Role::kDistinctIndex},
  };
  return roles.at(given.role);
}

class CaseWriter {
 public:
  explicit CaseWriter(Draft& draft)
      : draft_(draft), case_(*static_cast<const InterpretedCase*>(draft.context())) {
    for (size_t i = 0; i < case_.letters.size(); ++i) runs_.push_back(draft.run(i));
    for (size_t i = 0; i < runs_.size(); ++i) {
      slots_.push_back(case_.letters[i].is_run() ? ValueRef(IntList(runs_[i])) : runs_[i][0]);
    }
  }

  void write() {
    for (const auto& [position, given] : case_.written.arguments) set(position, given);
  }

 private:
  Value value(const std::string& text) const {
    return custom::evaluate(case_.terms.at(text), slots_);
  }

  Dims sizes(const Given& given) const {
    Dims all;
    for (const std::string& text : given.sizes) {
      const Value part = value(text);
      if (part.ref().is_number()) {
        all.push_back(part.ref().integer());
      } else {
        all.append(part.ref().ints());
      }
    }
    return all;
  }

  std::optional<TensorDraft> tensor(const Given& given) {
    if (given.kind == Given::Kind::kNone) return std::nullopt;
    const DType dtype = given.dtypes.empty() ? draft_.dtype() : draft_.each_of(given.dtypes);
    return TensorDraft{sizes(given), dtype, role_of(given), value(given.limit).ref().integer()};
  }

  void set(size_t position, const Given& given) {
    const int64_t count = std::ssize(given.items);
    std::vector<std::optional<TensorDraft>> tensors;
    switch (given.kind) {
      case Given::Kind::kNone:
        return draft_.set(position, std::nullopt);
      case Given::Kind::kNumber:
        return draft_.set(position, value(given.text).ref());
      case Given::Kind::kText:
        return draft_.set(position, std::string_view(given.text));
      case Given::Kind::kInts:
        return draft_.set(position, sizes(given).list());
      case Given::Kind::kTensor:
        return draft_.set_tensors(position, {tensor(given)});
      case Given::Kind::kTensors:
        for (const Given& item : given.items) tensors.push_back(tensor(item));
        return draft_.set_tensors(position, tensors);
      case Given::Kind::kAny:
        return set(position, given.items[static_cast<size_t>(draft_.any(count))]);
      case Given::Kind::kEach:
        return set(position, given.items[static_cast<size_t>(draft_.each(count))]);
    }
  }

  Draft& draft_;
  const InterpretedCase& case_;
  std::vector<Dims> runs_;
  std::vector<ValueRef> slots_;
};

template <std::optional<codegen::Term> PluginEntry::* kFormula>
long double interpret(const Site& site) {
  std::vector<ValueRef> slots(site.args.begin(), site.args.end());
  slots.emplace_back(site.out);
  slots.insert(slots.end(), std::begin(site.elements), std::end(site.elements));
  const PluginEntry& source = *static_cast<const PluginEntry*>(site.context);
  return custom::evaluate((source.*kFormula).value(), slots).ref().scalar().to_double();
}

std::optional<Tolerance> tolerance_of(const PluginEntry& source) {
  const std::optional<codegen::Tolerance>& written = source.entry.tolerance;
  if (!written) return std::nullopt;
  return Tolerance{.ulp = written->ulp,
                   .tiny = written->tiny,
                   .scale = source.scale ? interpret<&PluginEntry::scale> : nullptr,
                   .rule = written->rule ? rules::magnitudes : nullptr,
                   .terms = source.terms ? interpret<&PluginEntry::terms> : nullptr,
                   .context = &source};
}

std::span<const WrittenCase> cases_of(const PluginEntry& source) {
  static auto* const all = new std::list<InterpretedSubject>;  // the subjects point into it
  InterpretedSubject& made = all->emplace_back();
  for (size_t i = 0; i < source.cases.size(); ++i) {
    const codegen::Case& written = source.entry.cases[i];
    made.contexts.push_back({written, source.cases[i]});
    InterpretedCase& context = made.contexts.back();
    for (const auto& [name, range] : written.letters) {
      context.letters.push_back({name, std::nullopt});
      if (range) context.letters.back().range = Range{range->first, range->second};
    }
    made.cases.push_back({.write = [](Draft& draft) { CaseWriter(draft).write(); },
                          .letters = context.letters,
                          .dtypes = written.dtypes,
                          .variants = codegen::count_variants(written),
                          .large = written.large,
                          .context = &context});
  }
  return made.cases;
}

std::string_view why_untestable(const Operator& op, const PluginEntry& source) {
  if (!source.decomposes()) return "there is no oracle; give its schema a `decompose`";
  if (!have_oracles(op.schema().uses)) {
    return "there is no oracle, since its decomposition calls an operator with no `decompose`";
  }
  if (op.schema().random) return "there is no oracle, since its decomposition draws at random";
  return source.cases.empty() ? "its schema has no `cases`" : "";
}

}  // namespace

bool have_oracles(ListRef<const Operator*> operators) {
  return std::ranges::all_of(operators, [](const Operator* op) {
    const PluginEntry* source = custom::find_source(*op);
    return source == nullptr || (source->decomposes() && have_oracles(op->schema().uses));
  });
}

void add_plugin_subjects() {
  for (const Operator* op : all_operators()) {
    const PluginEntry* source = custom::find_source(*op);
    if (source == nullptr || op->schema().kernel_signature.empty() ||
        std::ranges::count(subjects(), op->name(), &Subject::name) > 0) {
      continue;
    }
    const std::string_view reason = why_untestable(*op, *source);
    add_subject({.name = op->name(),
                 .pointwise = source->entry.is_pointwise(),
                 .tolerance = tolerance_of(*source),
                 .cases = reason.empty() ? cases_of(*source) : std::span<const WrittenCase>(),
                 .untestable = reason});
  }
}

}  // namespace opdock::conformance
