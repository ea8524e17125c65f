// A plugin's shape rules: pointwise, by patterns of sizes, or from the decomposition on fakes.
#include <opdock/call/infer.hpp>
#include <opdock/call/launch.hpp>
#include <opdock/call/pointwise.hpp>
#include <opdock/map_tensors.hpp>
#include <opdock/size_mode.hpp>

#include <algorithm>

#include "custom_operator.hpp"
#include "evaluate.hpp"

namespace opdock::custom {
namespace {

using codegen::Pattern;
using Spec = shape::Spec<shape::Symbolic>;

class Matcher {
 public:
  Matcher(const codegen::PluginEntry& source, ListRef<ValueRef> args)
      : shape_(source.shape), args_(args), slots_(args.begin(), args.end()) {
    slots_.resize(shape_.names.size());
    for (size_t i = 0; i < args.size(); ++i) {
      const Pattern* pattern = pattern_of(i);
      if (pattern != nullptr && pattern->dtype) continue;
      for_each_tensor(args[i], [&](const Tensor& tensor) {
        if (dtype_ && category(tensor.dtype()) <= category(*dtype_)) return;
        dtype_ = tensor.dtype();
        leader_ = i;
      });
    }
  }

  /// That of the tensors that have none of their own in the schema, leaving aside those of a lesser
  /// category. Nothing if there is no such tensor.
  std::optional<DType> call_dtype() const { return dtype_; }

  void check_inputs() {
    for (const Pattern& pattern : shape_.inputs) {
      if (!args_[pattern.position].is_none()) match(pattern, args_[pattern.position].tensor());
    }
    for (size_t i = 0; i < args_.size(); ++i) {
      for_each_tensor(args_[i], [&](const Tensor& tensor) { check_dtype(i, tensor.dtype()); });
    }
    for (const auto& [text, term] : shape_.requirements) {
      if (evaluate(term, slots_).ref().flag()) continue;
      fail("it needs {}{}", text, known_values({&term}, slots_.size()));
    }
  }

  Spec output(const Pattern& pattern) const {
    Spec spec(pattern.dtype ? dtype_of(pattern) : call_dtype().value_or(kFloat32));
    for (const Pattern::Item& item : pattern.items) spec.sizes.append(sizes_of(item));
    for (const SymInt size : spec.sizes) {
      if (size >= 0) continue;
      fail("the result {} would have the sizes {}", pattern.text, describe_list(spec.sizes));
    }
    return spec;
  }

 private:
  const Pattern* pattern_of(size_t position) const {
    const auto found = std::ranges::find(shape_.inputs, position, &Pattern::position);
    return found == shape_.inputs.end() ? nullptr : &*found;
  }

  /// The oracle widens every floating tensor of a call, so a float64 call must have no other.
  DType dtype_of(const Pattern& pattern) const {
    const Value value = evaluate(*pattern.dtype, slots_);
    if (value.ref().is_none()) return call_dtype().value_or(kFloat32);
    const DType dtype = value.ref().dtype();
    return is_floating(dtype) && call_dtype() == kFloat64 ? kFloat64 : dtype;
  }

  void check_dtype(size_t position, DType dtype) const {
    const std::string& name = shape_.names[position].text;
    const Pattern* pattern = pattern_of(position);
    if (pattern != nullptr && pattern->dtype) {
      const DType wanted = dtype_of(*pattern);
      if (dtype != wanted) fail("{} is {}; it must be {}", name, dtype, wanted);
      return;
    }
    const DType shared = dtype_.value_or(dtype);
    // With no pattern, it may be indices or a mask.
    if (dtype == shared || (pattern == nullptr && category(dtype) != category(shared))) return;
    fail("{} is {} and {} is {}; convert one so that they match", shape_.names[leader_].text,
         shared, name, dtype);
  }

  SymDims sizes_of(const Pattern::Item& item) const {
    const Value value = evaluate(item.term, slots_);
    if (value.ref().is_none()) fail("a size in the schema's shape is None");
    return value.ref().is_number() ? SymDims{value.ref().sym_int()}
                                   : SymDims(value.ref().sym_ints());
  }

  void match(const Pattern& pattern, const Tensor& tensor) {
    const SymIntList sizes = tensor.sym_sizes();
    size_t done = 0;
    for (size_t i = 0; i < pattern.items.size(); ++i) {
      const Pattern::Item& item = pattern.items[i];
      const size_t left = sizes.size() - done;
      if (!item.binds) {
        const SymDims wanted = sizes_of(item);
        if (wanted.size() > left ||
            !std::equal(wanted.begin(), wanted.end(), sizes.begin() + done)) {
          fail_match(pattern, tensor);
        }
        done += wanted.size();
        continue;
      }
      // Only single sizes follow a run that is new.
      const bool run = item.term.type == Type::kIntList;
      const size_t after = pattern.items.size() - i - 1;
      if (left < (run ? after : 1)) fail_match(pattern, tensor);
      const size_t length = run ? left - after : 1;
      slots_[item.term.slot] =
          run ? ValueRef(SymIntList(sizes.data() + done, length)) : ValueRef(sizes[done]);
      done += length;
    }
    if (done != sizes.size()) fail_match(pattern, tensor);
  }

  [[noreturn]] void fail_match(const Pattern& pattern, const Tensor& tensor) const {
    std::vector<const codegen::Term*> terms;
    size_t known = slots_.size();
    for (const Pattern::Item& item : pattern.items) {
      terms.push_back(&item.term);
      if (item.binds) known = std::min(known, item.term.slot);
    }
    fail("{} has the sizes {}; it must have {}{}", shape_.names[pattern.position].text,
         describe_list(tensor.sym_sizes()), pattern.text, known_values(terms, known));
  }

  /// ", where k is 4", for the names of the terms among the first `known` slots.
  std::string known_values(const std::vector<const codegen::Term*>& terms, size_t known) const {
    std::vector<bool> used(slots_.size());
    for (const codegen::Term* term : terms) {
      for_each_term(*term, [&](const codegen::Term& part) {
        if (part.action == codegen::Action::kName) used[part.slot] = true;
      });
    }
    std::string text;
    for (size_t slot = 0; slot < known; ++slot) {
      const std::string value = used[slot] ? describe_value(slots_[slot]) : "";
      if (value.empty()) continue;
      text += (text.empty() ? ", where " : " and ") + shape_.names[slot].text + " is " + value;
    }
    return text;
  }

  static std::string describe_value(const ValueRef& value) {
    if (value.is_number()) return describe(value.scalar());
    if (value.type() == Type::kTensor) return describe(value.tensor());
    const bool list = value.type() == Type::kIntList || value.type() == Type::kSymIntList;
    return list ? describe_list(value.sym_ints()) : "";
  }

  const codegen::ShapePatterns& shape_;
  ListRef<ValueRef> args_;
  std::vector<ValueRef> slots_;
  std::optional<DType> dtype_;
  size_t leader_ = 0;  ///< the argument that gave it
};

/// No other key sees these calls, which are no part of the program.
std::vector<Spec> specs_of_decomposition(const codegen::PluginEntry& source,
                                         ListRef<ValueRef> args) {
  const KeyScope fakes_alone(Key::kFake, KeySet::from_the_top_to(Key::kFake));
  const StackTop<SizeMode> no_size_modes(thread_state.size_modes, nullptr);
  std::vector<Spec> specs;
  for (const Tensor& result : evaluate_tensors(*source.decomposition, args)) {
    if (!result.defined()) fail("its decomposition gives None for a result");
    specs.emplace_back(result.sym_sizes(), result.dtype());
  }
  return specs;
}

Promise by_patterns(const codegen::PluginEntry& source, ListRef<ValueRef> args) {
  Matcher matcher(source, args);
  matcher.check_inputs();
  std::vector<Spec> specs;
  specs.reserve(source.shape.outputs.size());
  for (const Pattern& pattern : source.shape.outputs) specs.push_back(matcher.output(pattern));
  if (specs.empty()) specs = specs_of_decomposition(source, args);
  return {matcher.call_dtype().value_or(specs[0].dtype), specs};
}

Promise pointwise(const codegen::Entry& entry, ListRef<ValueRef> args) {
  std::vector<shape::Symbolic> inputs;
  for (const ValueRef& arg : args) {
    if (arg.type() == Type::kTensor) inputs.emplace_back(arg.tensor());
  }
  DType dtype = kBool;
  const Spec spec =
      call::infer_pointwise(promotion_of(entry), least_category(entry, args), inputs, dtype);
  return {dtype, {spec}};
}

}  // namespace

shape::Promotion promotion_of(const codegen::Entry& entry) {
  const std::string_view rule = entry.shape.text;
  if (rule == "pointwise_float") return shape::Promotion::kFloat;
  if (rule == "pointwise_compare") return shape::Promotion::kCompare;
  return rule == "pointwise_select" ? shape::Promotion::kSelect : shape::Promotion::kCommon;
}

Category least_category(const codegen::Entry& entry, ListRef<ValueRef> args) {
  Category least = Category::kBool;
  for (size_t i = 0; i < args.size(); ++i) {
    if (!entry.signature.parameters[i].promotes || args[i].is_none()) continue;
    least = std::max(least, category(args[i].scalar().dtype()));
  }
  return least;
}

int64_t choice_of(const Parameter& parameter, const ValueRef& given) {
  const std::vector<std::string>& choices = parameter.choices;
  const auto found = std::ranges::find(choices, given.text());
  if (found != choices.end()) return found - choices.begin();
  fail("unknown {} \"{}\"; {}", parameter.name, given.text(), suggest(given.text(), choices));
}

Promise apply_shape_rule(const CustomOperator& op, ListRef<ValueRef> args) {
  const codegen::Entry& entry = op.source.entry;
  for (size_t i = 0; i < args.size(); ++i) {
    const Parameter& parameter = entry.signature.parameters[i];
    if (!parameter.choices.empty() && !args[i].is_none()) choice_of(parameter, args[i]);
  }
  Promise promise = entry.is_pointwise() ? pointwise(entry, args) : by_patterns(op.source, args);
  call::require_dtypes(op, promise.computes_in);
  return promise;
}

}  // namespace opdock::custom
