#include "cases/probes.hpp"

#include <opdock/derivative.hpp>

#include <fmt/format.h>

#include "plugin_subjects.hpp"

namespace opdock::conformance {
namespace {

using enum Arrangement;

/// No size of 1, which would hide a stride, and one size that fills a vector.
Sizes roomy() { return {.lengths = {9, 12, 16, 19, 32, 37}, .others = {2, 5}, .budget = 48}; }

/// Under autograd a composite expands, so a plugin's override has no part in its gradient.
bool has_gradient(const Operator& op) {
  if (op.schema().kind == OpKind::kComposite) return false;
  const Derivative* derivative = find_derivative(op);
  if (derivative != nullptr) return !derivative->formulas.empty() && have_oracles(derivative->uses);
  // That of a backward operator's decomposition would be a second derivative.
  return op.has_decomposition() && !op.name().ends_with("_backward");
}

class Planner {
 public:
  Planner(const Subject& subject, const Operator& op, const WrittenCase& written)
      : subject_(subject),
        arguments_(op.schema().arguments),
        letters_(written.letters),
        elementwise_(letters_.size() == 1 && letters_[0].is_run()),
        is_first_(&written == subject.cases.data()),
        has_gradient_(has_gradient(op)) {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const Type type = arguments_[i].type;
      if (type == Type::kTensor || type == Type::kTensorList) tensors_.push_back(i);
    }
  }

  std::vector<Probe> small() && {
    add_sizes();
    add_layouts();
    add_destinations();
    add_values();
    add_sequels();
    add_gradient("gradient", kDense);
    add_gradient("gradient-mixed", kMixed);
    add_settings();
    const size_t usual = probes_.size();
    add_thorough();
    for (size_t i = usual; i < probes_.size(); ++i) probes_[i].thorough = true;
    return std::move(probes_);
  }

  std::vector<Probe> large() && {
    add({.name = "repeated", .sequel = Sequel::kRepeat});
    add({.name = "threads", .destination = Destination::kFresh, .setting = Setting::kThreads});
    add({.name = "mixed", .arrangement = kMixed, .out_arrangement = kMixed});
    add({.name = "transposed", .argument = last_tensor(), .arrangement = kTransposed});
    add({.name = "channels-last",
         .arrangement = kChannelsLast,
         .destination = Destination::kFresh});
    add({.name = "infinite", .values = Values::kInfinite});
    add({.name = "bad-index", .sequel = Sequel::kBadIndices});
    if (!subject_.pointwise) add({.name = "constant", .sequel = Sequel::kConstants});
    add_gradient("gradient", kDense);
    for (Probe& probe : probes_) probe.costly = true;
    return std::move(probes_);
  }

 private:
  void add(Probe probe) { probes_.push_back(std::move(probe)); }

  /// For a probe that runs in one dtype. A comparison of ordinary floats gives one answer
  /// throughout.
  Values telling_values() const {
    return subject_.pointwise && !subject_.rounds() ? Values::kTies : Values::kOrdinary;
  }

  std::optional<size_t> last_tensor() const {
    return tensors_.empty() ? std::nullopt : std::optional(tensors_.back());
  }

  /// Adds the probe once for each tensor argument, named after it.
  void add_for_each_tensor(const Probe& probe) {
    for (const size_t position : tensors_) {
      add(probe);
      probes_.back().name += fmt::format("-{}", arguments_[position].name);
      probes_.back().argument = position;
    }
  }

  void add_sizes() {
    add({.name = "small", .destination = Destination::kFresh});
    add({.name = "small-mixed", .arrangement = kMixed, .out_arrangement = kMixed});
    add({.name = "least", .sizes = {.others = {1, 1}, .least_ranges = true}});
    for (size_t i = 0; i < letters_.size(); ++i) {
      if (!letters_[i].range) add_sizes_of(i);
    }
    if (!elementwise_) add_tiles();
  }

  /// Kernels keep their fastest path for sizes that leave no remainder.
  void add_tiles() {
    const auto tiles = [](int64_t tile) {
      return Sizes{.others = {1, 2}, .budget = 2, .tile = tile};
    };
    add({.name = "tiles16", .sizes = tiles(16)});
    add({.name = "tiles16-transposed",
         .sizes = tiles(16),
         .argument = last_tensor(),
         .arrangement = kTransposed});
    add({.name = "tiles64", .sizes = tiles(64), .costly = true});
  }

  void add_sizes_of(size_t letter) {
    const auto add_lengths = [&](std::string_view kind, Sizes sizes) -> Probe& {
      sizes.focus = letter;
      add({.name = fmt::format("{}-{}", kind, letters_[letter].name), .sizes = std::move(sizes)});
      return probes_.back();
    };
    add_lengths("zero", {.lengths = {0}, .others = {1, 3}});
    add_lengths("one", {.lengths = {1}, .others = {2, 9}});
    if (elementwise_) {
      for (const int64_t length : {3, 7, 9, 15, 16, 17, 31, 33, 63, 65, 127, 129, 256, 257, 1025}) {
        add_lengths(fmt::format("length{}", length),
                    {.lengths = {length}, .others = {1, 1}, .least_ranges = true});
      }
    } else {
      add_lengths("edge", {.lengths = {7, 9, 15, 17, 31, 33}, .budget = 24});
      add_lengths("wide", {.lengths = {63, 65, 127, 129, 255, 257, 513}, .budget = 6});
      const Sizes whole{.lengths = {256}, .others = {1, 2}, .budget = 2, .least_ranges = true};
      add_lengths("whole", whole);
      if (!subject_.rounds()) {
        // A maximum shows that it lost an element only if that one stands out.
        add_lengths("whole-first", whole).values = Values::kLoneFirst;
        add_lengths("whole-last", whole).values = Values::kLoneLast;
      }
      // Each special number about twice in one line, so that each pair comes in both orders.
      add_lengths("special", {.lengths = {133}, .others = {1, 1}, .least_ranges = true}).values =
          Values::kSpecial;
    }
    // Beside sizes of 1, an index is always 0 and a softmax always 1.
    const auto is_free = [](const Letter& other) { return !other.range && !other.is_run(); };
    const int64_t least = is_first_ && std::ranges::count_if(letters_, is_free) <= 4 ? 2 : 1;
    Probe& longest = add_lengths(
        "long", {.lengths = {65537}, .others = {least, 2}, .budget = 2, .least_ranges = true});
    longest.values = telling_values();
    longest.fullest = longest.costly = true;
    if (!letters_[letter].is_run()) return;
    for (const int64_t rank : {5, 8}) add_rank(letter, rank);
  }

  void add_rank(size_t letter, int64_t rank) {
    add({.name = fmt::format("rank{}-{}", rank, letters_[letter].name),
         .sizes = {.lengths = {3},
                   .focus = letter,
                   .others = {2, 2},
                   .focus_rank = Range{rank, rank},
                   .least_ranges = true},
         .arrangement = kSliced,
         .out_arrangement = kPermuted});
  }

  void add_layouts() {
    const auto probe = [](Arrangement arrangement) {
      Sizes sizes = roomy();
      // These need four dimensions, which a run may have to supply alone.
      if (arrangement == kChannelsLast || arrangement == kChannelSlice) sizes.longest_run = 4;
      return Probe{.name = std::string(name(arrangement)),
                   .sizes = std::move(sizes),
                   .arrangement = arrangement,
                   .destination = Destination::kFresh};
    };
    for (const Arrangement arrangement :
         {kOffset, kTransposed, kPermuted, kStepped, kSliced, kChannelsLast, kChannelSlice,
          kExpanded, kUniform, kFar}) {
      add_for_each_tensor(probe(arrangement));
    }
    if (tensors_.size() < 2) return;
    for (const Arrangement arrangement : {kTransposed, kChannelsLast, kExpanded, kMixed}) {
      add(probe(arrangement));
    }
  }

  void add_destinations() {
    for (const Arrangement arrangement :
         {kOffset, kTransposed, kStepped, kSliced, kChannelsLast, kChannelSlice, kFar}) {
      add({.name = fmt::format("out-{}", name(arrangement)),
           .sizes = roomy(),
           .destination = Destination::kOut,
           .out_arrangement = arrangement});
    }
    for (const Arrangement arrangement : {kDense, kMixed, kFar}) {
      add({.name = fmt::format("inplace-{}", name(arrangement)),
           .sizes = {.lengths = {9, 17, 35, 67, 131}, .others = {1, 3}, .budget = 4},
           .argument = 0,
           .arrangement = arrangement,
           .destination = Destination::kInPlace});
    }
    if (tensors_.size() > 1) add({.name = "twins", .sizes = roomy(), .twins = true});
    if (!subject_.pointwise) return;
    add_for_each_tensor({.name = "out-is", .sizes = roomy(), .destination = Destination::kAliased});
    if (tensors_.size() < 2) return;
    add_for_each_tensor({.name = "host-number", .sizes = roomy(), .host_number = true});
  }

  void add_values() {
    using enum Values;
    const auto probe = [](Values values, Sizes sizes) {
      return Probe{.name = std::string(name(values)), .sizes = std::move(sizes), .values = values};
    };
    for (const Values values :
         {kNegative, kTies, kTiny, kSpread, kShifted, kInfinite, kZeros, kMasked}) {
      add(probe(values, roomy()));
    }
    // Room for each pair of special numbers.
    const Sizes many{.lengths = {4363}, .others = {1, 1}, .least_ranges = true};
    for (const Values values : {kSweep, kSpecial}) {
      add(probe(values, elementwise_ ? many : roomy()));
    }
    // Scalar and strided loops often have arithmetic of their own.
    add(probe(kSpecial, elementwise_ ? many : roomy()));
    probes_.back().name = "special-stepped";
    probes_.back().arrangement = kStepped;
    for (const Values values : {kLoneFirst, kLoneMiddle, kLoneLast}) {
      add_for_each_tensor(probe(values, roomy()));
    }
    if (!subject_.pointwise || !subject_.rounds() || tensors_.size() < 2) return;
    // The core passes the number on as it is only once it knows the operator's route.
    add_for_each_tensor(
        {.name = "number", .sizes = roomy(), .sequel = Sequel::kChange, .wide_number = true});
  }

  void add_sequels() {
    add({.name = "changed", .sizes = roomy(), .sequel = Sequel::kChange, .fullest = true});
    add({.name = "neighbours", .sizes = roomy(), .sequel = Sequel::kNeighbours, .fullest = true});
    add({.name = "bad-index", .sizes = roomy(), .sequel = Sequel::kBadIndices});
    const Probe constant{.name = "constant", .sizes = roomy(), .sequel = Sequel::kConstants};
    add(constant);
    if (!subject_.pointwise && tensors_.size() > 1) add_for_each_tensor(constant);
  }

  void add_settings() {
    add({.name = "side-stream",
         .sizes = roomy(),
         .values = telling_values(),
         .setting = Setting::kSideStream,
         .costly = true});
    add({.name = "threads",
         .sizes = {.lengths = {257, 513}, .others = {2, 5}, .budget = 24},
         .values = telling_values(),
         .destination = Destination::kFresh,
         .setting = Setting::kThreads,
         .costly = true});
  }

  /// More sizes, and departures in several respects at once.
  void add_thorough() {
    using enum Values;
    for (size_t i = 0; i < letters_.size(); ++i) {
      if (!letters_[i].range) add_more_sizes_of(i);
    }
    for (const Values values : {kOrdinary, kNegative, kTies, kSpread, kInfinite, kMasked, kSweep}) {
      for (const int draw : {1, 2}) {
        add({.name = fmt::format("mixed-{}{}", name(values), draw),
             .sizes = {.lengths = {2, 5, 8, 13, 24, 33, 48, 70}, .others = {1, 7}},
             .arrangement = kMixed,
             .values = values,
             .out_arrangement = kMixed});
      }
    }
  }

  void add_more_sizes_of(size_t letter) {
    const auto add_length = [&](int64_t length, Range others) {
      add({.name = fmt::format("size{}-{}", length, letters_[letter].name),
           .sizes = {.lengths = {length}, .focus = letter, .others = others, .budget = 4}});
    };
    for (const int64_t length : {2, 4, 8, 16, 32, 48, 64, 96, 128, 512, 1023}) {
      add_length(length, {1, 3});
    }
    if (elementwise_) {
      for (const int64_t length : {2047, 4097, 32769, 65535}) add_length(length, {1, 1});
    }
    if (!letters_[letter].is_run()) return;
    for (const int64_t rank : {6, 7}) add_rank(letter, rank);
  }

  /// Over fewer than four elements, the gradient of a norm or a softmax may be only rounding
  /// errors.
  void add_gradient(const char* name, Arrangement arrangement) {
    if (!has_gradient_) return;
    add({.name = name,
         .sizes = {.lengths = {5, 9, 19}, .others = {4, 5}},
         .arrangement = arrangement,
         .gradient = true});
  }

  const Subject& subject_;
  ListRef<Argument> arguments_;
  std::span<const Letter> letters_;
  bool elementwise_;
  bool is_first_;
  bool has_gradient_;
  std::vector<size_t> tensors_;
  std::vector<Probe> probes_;
};

}  // namespace

std::vector<Probe> probes_for(const Subject& subject, const Operator& op,
                              const WrittenCase& written) {
  Planner planner(subject, op, written);
  return written.large ? std::move(planner).large() : std::move(planner).small();
}

}  // namespace opdock::conformance
