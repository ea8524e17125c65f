// Each kind of fault that any kernel could have, planted in each operator and each of its
// arguments in turn. Only cases that every run takes, whatever its seed, may catch it.
#include <gmock/gmock.h>

#include <deque>
#include <regex>

#include "direct_run.hpp"

namespace opdock::conformance {
namespace {

enum class Part : uint8_t { kInput, kOutput, kAttribute, kKernel };

/// One of a kernel's parameters.
struct Place {
  const Subject& subject;
  const Operator& op;
  std::string name;
  int position;
  Part part;
  /// What the schema's cases make of an input.
  size_t most_rank = 0;
  DTypeSet dtypes = {};
  bool is_index = false;
  bool is_finite = true;
};

/// An operator's cases that are in every run, with their probes.
class Cases {
 public:
  explicit Cases(const Subject& subject) {
    for_each_case(subject, [&](const Case& of) {
      if (of.rarity > 1 || of.probe.thorough || of.probe.gradient) return;
      const Probe& probe = probes_.emplace_back(of.probe);
      all_.push_back({of.id, subject, of.op, of.written, of.variant, of.dtype, probe, 1});
    });
  }

  const std::vector<Case>& all() const { return all_; }

 private:
  std::deque<Probe> probes_;
  std::vector<Case> all_;
};

void survey(Place& place, const Cases& cases) {
  Random random(0);
  for (const Case& of : cases.all()) {
    if (of.probe.name != "small" && !of.probe.name.starts_with("rank")) continue;
    for (int draw = 0; draw < 4; ++draw) {
      const Draft draft(of.op, of.written, draw_recipe(of, random));
      for (const Draft::Slot& slot : draft.slots()) {
        if (of.op.schema().arguments[slot.position].name != place.name) continue;
        place.most_rank = std::max(place.most_rank, slot.tensor.sizes.size());
        place.dtypes = place.dtypes | slot.tensor.dtype;
        place.is_index = slot.tensor.holds_indices();
        place.is_finite = place.is_finite && slot.tensor.role != Role::kAny;
      }
    }
  }
}

std::vector<Place> places_of(const Subject& subject, const Cases& cases) {
  const Operator& op = *find_operator(subject.name);
  const std::string text =
      std::regex_replace(std::string(op.schema().kernel_signature), std::regex(R"(/\*.*?\*/)"), "");
  static const std::regex parameter(R"(, ([^,]*) (\w+))");
  std::vector<Place> places;
  for (std::sregex_iterator at(text.begin(), text.end(), parameter), end; at != end; ++at) {
    const bool tensor = (*at)[1].str().find("Tensor") != std::string::npos;
    places.push_back({subject, op, (*at)[2], static_cast<int>(places.size()),
                      tensor ? Part::kInput : Part::kAttribute});
  }
  for (Place& place : std::span(places).last(op.schema().results)) place.part = Part::kOutput;
  for (Place& place : places) {
    if (place.part == Part::kInput) survey(place, cases);
  }
  places.push_back({subject, op, "kernel", -1, Part::kKernel});
  return places;
}

/// Only through an `out=` variant can a kernel get an output that the core has not laid out.
bool takes_out(const Place& place) {
  return std::ranges::any_of(
      all_operators(), [&](const Operator* op) { return op->schema().variant_of == &place.op; });
}

bool always(const Place& /*place*/) { return true; }
bool has_rank_4(const Place& place) { return place.most_rank >= 4; }
bool has_rank_5(const Place& place) { return place.most_rank >= 5; }
bool is_pointwise(const Place& place) { return place.subject.pointwise; }
bool is_product(const Place& place) { return place.subject.name.ends_with("mm"); }
bool holds_indices(const Place& place) { return place.is_index; }
bool holds_floats(const Place& place) { return place.dtypes.contains(kFloat32); }
bool holds_any_float(const Place& place) { return holds_floats(place) && !place.is_finite; }
bool holds_integers(const Place& place) { return place.dtypes.contains(kInt64); }
bool holds_numbers(const Place& place) { return holds_integers(place) && !place.is_index; }

/// Another value of the others could lead the sound kernel out of its tensors.
bool is_harmless(const Place& place) {
  return !std::regex_match(
      place.name,
      std::regex("dim|k|groups|transposed|normalized_shape|train|training|keepdim|kernel_size"));
}

struct Kind {
  const char* fault;
  Part part;
  bool (*applies)(const Place& place);
  const char* probes;  ///< a pattern for the ids of the cases to try
  /// A pattern for "OPERATOR ARGUMENT", with no namespace, where the fault changes no result.
  const char* harmless = "";
  /// The same, where only some seeds and dtypes draw a call that shows it.
  const char* by_chance = "";

  friend std::ostream& operator<<(std::ostream& stream, const Kind& kind) {
    return stream << kind.fault;
  }
};

using enum Part;

constexpr const char* kAlwaysEmpty = ".*no_training save_.*";

const Kind kKinds[] = {
    {"strides", kInput, always, "/(transposed|stepped)-"},
    {"inner-stride", kInput, always, "/stepped-", "native_layer_norm_backward (mean|rstd)"},
    {"strides", kOutput, takes_out, "/(out-|inplace-mixed)"},
    {"offset", kInput, always, "/offset-"},
    {"offset", kOutput, takes_out, "/(out-|inplace-mixed)"},
    {"channels-last", kInput, has_rank_4, "/channel", "", "any.dim self"},
    {"stride-zero", kInput, always, "/(expanded|uniform)-"},
    {"alignment", kInput, always, "/(offset|sliced)-"},
    {"alignment", kOutput, takes_out, "/(out-|inplace-mixed)"},
    {"tail", kOutput, always, "/(length|edge|wide)", kAlwaysEmpty},
    {"whole-rows", kOutput, always, "/(length256|whole-|tiles16)", kAlwaysEmpty},
    {"whole-tiles", kKernel, is_product, "/tiles16"},
    {"nan-beside-zero", kKernel, is_product, "/zeros"},
    {"overrun", kOutput, always, "/(small|length|edge)", kAlwaysEmpty},
    {"lone-element", kOutput, always, "/(least|one-)",
     ".*no_training save_.*|max_pool2d_with_indices_backward out"},
    // With these empty, there is no output to write, or the core refuses the call.
    {"empty-input", kInput, [](const Place& place) { return !is_pointwise(place); }, "/zero-",
     "(copy|gather|index|embedding|amax|cumsum|argsort|topk|_softmax|max_pool|_adaptive).*|"
     "(scatter.*|addmm) self|.* bias|.*norm.* (weight|running_.*|save_.*)|.*no_training input"},
    {"rank-limit", kInput, has_rank_5, "/(rank|sliced)", "", "convolution_backward grad_output"},
    {"16-bit-size", kInput, always, "/long-", "", ".* attn_mask|.*norm.* running_.*|clamp self"},
    {"16-bit-size", kOutput, always, "/long-", kAlwaysEmpty},
    {"through-int16", kInput, holds_indices, "/long-"},
    {"32-bit-offset", kInput, always, "/far-", "", "any.dim self"},
    {"32-bit-offset", kOutput, takes_out, "/(out|inplace)-far"},
    {"nan-lost", kInput, holds_any_float, "float32.*/(lone|special|infinite)",
     ".* attn_mask|fmod.Tensor other"},
    {"saturates", kInput, holds_any_float, "float32.*/(special|infinite|masked)",
     "(exp|erf|tanh|sigmoid|hardsigmoid|logical_not|.*_backward) self|.* attn_mask|"
     "pow.* exponent|(silu|gelu)_backward grad_output"},
    {"nan-rounded", kInput,
     [](const Place& place) { return place.subject.name == "aten::copy" && place.name == "src"; },
     "/special"},
    {"tf32", kInput, holds_floats, "float32/", "", "(threshold|hardsigmoid)_backward self"},
    {"through-float32", kInput, holds_floats, "float64/", "", "hardsigmoid_backward self"},
    {"through-float", kInput, holds_numbers, "int64.*/(special|sweep)", "logical_not self",
     "embedding weight"},
    {"through-int32", kInput, holds_integers, "int64.*/(special|sweep)|/bad-index"},
    {"index-code", kInput, holds_indices, "/bad-index"},
    {"attribute", kAttribute, is_harmless, "",
     "convolution output_padding|max_pool2d_with_indices_backward .*"},
    {"write-first", kKernel,
     [](const Place& place) { return is_pointwise(place) && takes_out(place); },
     "/(inplace|out-is)"},
    {"scratch", kInput, always, "/small$"},
    {"stale-strides", kInput, always, "/neighbours", "", "any.dim self"},
    {"stale-elements", kInput, always, "/changed"},
    {"shared-scratch", kKernel, always, "/threads"},
};

class Kinds : public testing::TestWithParam<Kind> {};

TEST_P(Kinds, AreCaughtInEveryOperator) {
  const Kind& kind = GetParam();
  const std::regex probes(kind.probes);
  const std::regex excused(std::string(".*::(") + kind.harmless + "|" + kind.by_chance + ")");
  std::string missed;
  int caught = 0;
  for (const Subject& subject : subjects()) {
    // The reference overrides no composite.
    if (find_operator(subject.name)->schema().kind == OpKind::kComposite) continue;
    const Cases cases(subject);
    std::vector<const Case*> chosen;
    for (const Case& of : cases.all()) {
      if (std::regex_search(of.id, probes)) chosen.push_back(&of);
    }
    for (const Place& place : places_of(subject, cases)) {
      const std::string name = std::string(subject.name) + " " + place.name;
      if (place.part != kind.part || !kind.applies(place) || std::regex_match(name, excused))
        continue;
      const Target target =
          wrapped(REFERENCE_PLUGIN, {{"fault", kind.fault},
                                     {"op", std::string(subject.name)},
                                     {"argument", std::to_string(place.position)}});
      const bool found = std::ranges::any_of(chosen, [&](const Case* of) {
        return run_case(target, *of, {}).verdict == Verdict::kFailed;
      });
      caught += found ? 1 : 0;
      if (!found) missed += name + "; ";
    }
  }
  EXPECT_GT(caught, 0);
  EXPECT_EQ(missed, "") << "caught in " << caught;
}

INSTANTIATE_TEST_SUITE_P(Generic, Kinds, testing::ValuesIn(kKinds), [](const auto& test) {
  std::string name = test.param.fault + std::string(test.param.part == kOutput ? "_of_output" : "");
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(Wrapper, TheWrapperAloneIsSound) {
  const Target target = wrapped(REFERENCE_PLUGIN, {});
  for (const Subject& subject : subjects()) {
    for_each_case(subject, [&](const Case& of) {
      if (of.dtype != leading_dtype(of.written) || of.probe.costly || of.probe.thorough) return;
      const Outcome outcome = run_case(target, of, {});
      EXPECT_NE(outcome.verdict, Verdict::kFailed) << of.id << ": " << outcome.failure.cause;
    });
  }
}

TEST(Wrapper, AWrongStreamIsCaughtInEveryPrimitive) {
  for (const Subject& subject : subjects()) {
    if (find_operator(subject.name)->schema().kind != OpKind::kPrimitive) continue;
    // The planted fault runs a kernel early, which does no harm to one that reads nothing.
    if (subject.name == "core::random_bits") continue;
    const Target target =
        wrapped(SIM_PLUGIN,
                {{"fault", "wrong-stream"}, {"op", std::string(subject.name)}, {"lazy", "true"}});
    const Cases cases(subject);
    EXPECT_TRUE(std::ranges::any_of(cases.all(), [&](const Case& of) {
      return of.probe.name == "side-stream" && run_case(target, of, {}).verdict == Verdict::kFailed;
    })) << subject.name;
  }
}

}  // namespace
}  // namespace opdock::conformance
