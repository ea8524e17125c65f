#include "run/trial.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>

#include "run/gradients.hpp"

namespace opdock::conformance {
namespace {

/// How often to draw a case's first call before the probe counts as unsuited to it.
constexpr int kDraws = 12;
constexpr int kRepeats = 3;

class Trial {
 public:
  Trial(const Target& target, const Case& of, const Attempt& attempt)
      : target_(target),
        case_(of),
        attempt_(attempt),
        probe_(of.probe),
        random_(Random::hash(attempt.seed, of.id)) {}

  Outcome run() && {
    for (int draw = 0; draw < kDraws && outcome_.verdict == Verdict::kNoCase; ++draw) {
      recipe_ = draw_recipe(case_, random_);
      if (attempt_.letters) recipe_.letters = *attempt_.letters;
      if (!probe_suits(case_, Draft(case_.op, case_.written, recipe_))) continue;
      if (!target_.dtypes(case_.op).contains(case_.dtype)) return {Verdict::kUnsupported};
      Inputs inputs(case_, recipe_, probe_.arrangement, random_);
      if (attempt_.on_draw) attempt_.on_draw(recipe_.letters, inputs.call());
      outcome_ = probe_.gradient ? check_gradients(target_, case_, inputs.call(), random_)
                                 : check_call(target_, case_, inputs, random_,
                                              probe_.sequel == Sequel::kRepeat ? kRepeats : 1);
      if (outcome_.passed()) run_sequel(inputs);
    }
    return std::move(outcome_);
  }

 private:
  /// A later call, which counts only while all is well. `change` says how it came about.
  void then(Inputs& inputs, std::string_view change) {
    if (!outcome_.passed()) return;
    Outcome next = check_call(target_, case_, inputs, random_, 1);
    if (next.verdict == Verdict::kNoCase) return;
    outcome_ = std::move(next);
    outcome_.failure.cause =
        fmt::format("after a right call, with {}: {}", change, outcome_.failure.cause);
  }

  void then(const Recipe& recipe, Arrangement arrangement, std::string_view change) {
    if (!outcome_.passed()) return;
    Inputs inputs(case_, recipe, arrangement, random_);
    then(inputs, change);
  }

  void run_sequel(Inputs& inputs) {
    if (probe_.sequel == Sequel::kChange) change_elements(inputs);
    if (probe_.sequel == Sequel::kConstants) change_constants(inputs);
    if (probe_.sequel == Sequel::kNeighbours) call_neighbours();
    if (probe_.sequel == Sequel::kBadIndices) spoil_indices(inputs);
  }

  void change_elements(Inputs& inputs) {
    inputs.refill();
    then(inputs, "new elements in the same tensors");
  }

  void change_constants(Inputs& inputs) {
    change_elements(inputs);
    if (case_.written.large) return;
    inputs.move_constants(Arrangement::kDense);
    then(inputs, "constants from elsewhere in the same storages");
    inputs.move_constants(Arrangement::kTransposed);
    then(inputs, "other strides over the same constants");
    // The new ones are likely to get the old addresses.
    inputs.buffers().clear();
    then(recipe_, Arrangement::kDense, "new constants");
  }

  void call_neighbours() {
    const std::span<const Letter> letters = case_.written.letters;
    const auto vary = [&](std::string_view change, const auto& edit) {
      Recipe recipe = recipe_;
      edit(recipe);
      then(recipe, Arrangement::kDense, change);
    };
    for (size_t i = 0; i < letters.size(); ++i) {
      vary(fmt::format("another {}", letters[i].name),
           [&](Recipe& recipe) { recipe.letters = nudged(letters, recipe.letters, i); });
    }
    for (int i = 1; i <= 2; ++i) {
      vary("other attributes", [&](Recipe& recipe) {
        recipe.choices = random_.bits();
        if (i == 2) recipe.variant = (recipe.variant + 1) % case_.written.variants;
      });
    }
    then(recipe_, Arrangement::kMixed, "other strides");
    follow_another_dtype();
  }

  /// The other dtype goes first and is not judged, so that its faults stay its own.
  void follow_another_dtype() {
    const std::vector<DType> dtypes = listed(case_.written.dtypes & target_.dtypes(case_.op));
    const auto next = std::ranges::upper_bound(dtypes, case_.dtype);
    Recipe recipe = draw_recipe(case_, random_);
    recipe.dtype = next != dtypes.end() ? *next : dtypes.front();
    Inputs other(case_, recipe, Arrangement::kDense, random_);
    check_call(target_, case_, other, random_, 1);
    recipe.dtype = case_.dtype;
    then(recipe, Arrangement::kDense, fmt::format("sizes that {} has just had", other.dtype()));
  }

  void spoil_indices(Inputs& inputs) {
    for (size_t i = 0; i < inputs.buffers().size(); ++i) {
      const TensorDraft& drafted = inputs.draft().slots()[i].tensor;
      if (!drafted.holds_indices()) continue;
      const Tensor& indices = inputs.buffers()[i].tensor();
      const int64_t count = indices.numel();
      for (const int64_t bad : bad_indices(drafted)) {
        const int64_t place = random_.one_in(2) ? count - 1 : random_.below(count);
        const int64_t good = std::exchange(indices.mutable_data<int64_t>()[place], bad);
        then(inputs, fmt::format("the index {}", bad));
        if (!outcome_.passed()) return;
        indices.mutable_data<int64_t>()[place] = good;
      }
    }
  }

  const Target& target_;
  const Case& case_;
  const Attempt& attempt_;
  const Probe& probe_;
  Random random_;
  Recipe recipe_{};
  Outcome outcome_{Verdict::kNoCase};
};

}  // namespace

Outcome run_case(const Target& target, const Case& of, const Attempt& attempt) try {
  if (!has_destination(of)) return {Verdict::kNoCase};
  return Trial(target, of, attempt).run();
} catch (const Error& error) {
  // Some systems limit the address space.
  const bool far =
      of.probe.arrangement == Arrangement::kFar || of.probe.out_arrangement == Arrangement::kFar;
  if (far && error.code() == ErrorCode::kOutOfMemory) return {Verdict::kNoCase};
  throw Error(error.code(), fmt::format("cannot prepare the case {}: {}", of.id, error.what()));
}

}  // namespace opdock::conformance
