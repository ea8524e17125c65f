#include "run/trial.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>

#include "run/gradients.hpp"
#include "run/settings.hpp"

namespace opdock::conformance {
namespace {

/// How often to draw a case's first call before the probe counts as unsuited to it.
constexpr int kDraws = 12;
constexpr int kRepeats = 3;

/// A decomposition is the core's code on kernels that have cases of their own, so a sample will do.
bool is_in_sample(const Case& of, uint64_t seed) {
  if (of.probe.name == "small") return true;
  const uint64_t rarity =
      (of.dtype == leading_dtype(of.written) ? 2 : 12) * (of.probe.costly ? 4 : 1);
  return Random::hash(seed + 1, of.id) % rarity == 0;
}

/// Whether the probe means anything where the plugin keeps its tensors.
bool suits_target(const Target& target, const Case& of) {
  const Probe& probe = of.probe;
  if (target.device().is_host()) return probe.setting != Setting::kSideStream && !probe.host_number;
  // Its derivative truncates a quotient, which may then fall just short of a whole number.
  if (probe.gradient && target.limits().relaxed_division && of.op.name() == "aten::fmod.Tensor") {
    return false;
  }
  if (!probe.is_far()) return true;
  // Otherwise the core gives a kernel only dense copies.
  const Kernel* kernel = target.backend().kernel(of.op);
  return kernel != nullptr && !kernel->contiguous_only && !target.limits().contiguous_only;
}

class Trial {
 public:
  Trial(const Target& target, const Case& of, const Attempt& attempt, bool is_served)
      : target_(target),
        case_(of),
        attempt_(attempt),
        is_served_(is_served),
        probe_(of.probe),
        random_(Random::hash(attempt.seed, of.id)) {}

  Outcome run() && {
    for (int draw = 0; draw < kDraws && outcome_.verdict == Verdict::kNoCase; ++draw) {
      recipe_ = draw_recipe(case_, random_);
      if (attempt_.letters) recipe_.letters = *attempt_.letters;
      if (!probe_suits(case_, Draft(case_.op, case_.written, recipe_))) continue;
      if (!is_served_) return {Verdict::kUnsupported};
      Inputs inputs = draw_inputs(recipe_, probe_.arrangement);
      if (attempt_.on_draw) attempt_.on_draw(recipe_.letters, inputs.image());
      outcome_ = check_first(inputs);
      if (outcome_.passed()) run_sequel(inputs);
    }
    return std::move(outcome_);
  }

 private:
  Inputs draw_inputs(const Recipe& recipe, Arrangement arrangement) {
    return {case_, recipe, arrangement, random_, target_.device()};
  }

  Outcome check_first(Inputs& inputs) {
    if (probe_.gradient) return check_gradients(target_, case_, inputs, random_);
    if (probe_.setting == Setting::kPlain) {
      return check_call(target_, case_, inputs, random_,
                        probe_.sequel == Sequel::kRepeat ? kRepeats : 1);
    }
    // A factory's two calls differ only if their attributes do.
    const bool redraws = inputs.buffers().empty() && !attempt_.letters;
    Inputs others =
        draw_inputs(redraws ? draw_recipe(case_, random_) : recipe_, probe_.arrangement);
    const auto check =
        probe_.setting == Setting::kThreads ? check_on_threads : check_on_side_stream;
    return check(target_, case_, {&inputs, &others}, random_);
  }

  /// A later call, which counts only while all is well. `change` says how it came about.
  void then(Inputs& inputs, std::string_view change) {
    if (!outcome_.passed()) return;
    // A watcher keeps the core from the path on which it leaves a number wide.
    const bool fast = probe_.wide_number && outcome_.verdict == Verdict::kNative;
    Outcome next = check_call(target_, case_, inputs, random_, 1,
                              fast ? Check::Watch::kNothing : Check::Watch::kGuards);
    if (next.verdict == Verdict::kNoCase || next.passed()) return;
    outcome_ = std::move(next);
    outcome_.failure.cause =
        fmt::format("after a right call, with {}: {}", change, outcome_.failure.cause);
  }

  void then(const Recipe& recipe, Arrangement arrangement, std::string_view change) {
    if (!outcome_.passed()) return;
    Inputs inputs = draw_inputs(recipe, arrangement);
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
    then(recipe_, Arrangement::kStepped, "other strides");
    follow_another_dtype();
  }

  /// The other dtype goes first and is not judged, so that its faults stay its own.
  void follow_another_dtype() {
    const std::vector<DType> dtypes = listed(case_.written.dtypes & target_.dtypes(case_.op));
    if (dtypes.empty()) return;
    const auto next = std::ranges::upper_bound(dtypes, case_.dtype);
    Recipe recipe = draw_recipe(case_, random_);
    recipe.dtype = next != dtypes.end() ? *next : dtypes.front();
    Inputs other = draw_inputs(recipe, Arrangement::kDense);
    check_call(target_, case_, other, random_, 1);
    recipe.dtype = case_.dtype;
    then(recipe, Arrangement::kDense, fmt::format("sizes that {} has just had", other.dtype()));
  }

  void spoil_indices(Inputs& inputs) {
    for (size_t i = 0; i < inputs.buffers().size(); ++i) {
      const TensorDraft& drafted = inputs.draft().slots()[i].tensor;
      if (!drafted.holds_indices()) continue;
      const Tensor& indices = inputs.buffers()[i].image();
      const int64_t count = indices.numel();
      if (count == 0) continue;
      for (int64_t bad : bad_indices(drafted)) {
        if (target_.limits().int64_as_int32) bad = std::clamp<int64_t>(bad, INT32_MIN, INT32_MAX);
        const int64_t place = random_.one_in(2) ? count - 1 : random_.below(count);
        const int64_t good = std::exchange(indices.mutable_data<int64_t>()[place], bad);
        then(inputs, fmt::format("the index {}", bad));
        if (!outcome_.passed()) return;
        indices.mutable_data<int64_t>()[place] = good;
      }
    }
    then(inputs, "good indices after bad ones");
  }

  const Target& target_;
  const Case& case_;
  const Attempt& attempt_;
  bool is_served_;
  const Probe& probe_;
  Random random_;
  Recipe recipe_{};
  Outcome outcome_{Verdict::kNoCase};
};

}  // namespace

Outcome run_case(const Target& target, const Case& of, const Attempt& attempt) try {
  using Way = Decision::Way;
  if (!has_destination(of) || !suits_target(target, of)) return {Verdict::kNoCase};
  const Way way = target.way(of.op, of.dtype);
  if (way == Way::kDecomposition && target.samples() && !is_in_sample(of, attempt.seed)) {
    return {Verdict::kNoCase};
  }
  const UseBackends use(target.router());
  return Trial(target, of, attempt, way == Way::kKernel || way == Way::kDecomposition).run();
} catch (const Error& error) {
  // Some systems limit the address space.
  if (of.probe.is_far() && error.code() == ErrorCode::kOutOfMemory) return {Verdict::kNoCase};
  if (exceeds_device(target, of, error)) return {Verdict::kUnsupported};
  // On a device, the plugin does some of the preparing.
  if (!target.device().is_host()) {
    return {Verdict::kFailed,
            {.cause = fmt::format("the case's tensors could not be moved: {}", error.what())}};
  }
  throw Error(error.code(), fmt::format("cannot prepare the case {}: {}", of.id, error.what()));
}

}  // namespace opdock::conformance
