// What the generator makes of the schemas' `cases` and `tolerance`.
#pragma once

#include <span>

#include "call.hpp"
#include "cases/random.hpp"

namespace opdock::conformance {

class Draft;

/// A number that is drawn for each call or, if it is a capital, a run of sizes.
struct Letter {
  char name;
  std::optional<Range> range;  ///< none for a size that probes are free to choose

  bool is_run() const { return name >= 'A' && name <= 'Z'; }
};

struct WrittenCase {
  void (*write)(Draft& draft);
  std::span<const Letter> letters;
  DTypeSet dtypes;
  int variants;  ///< the combinations of its `each` lists
  bool large;
  const void* context = nullptr;  ///< for a `write` that is not generated: see Draft::context
};

/// Where a tolerance's formula is evaluated. Formulas use long double, so that they do not overflow
/// where float64 does.
struct Site {
  std::span<const ValueRef> args;
  const Tensor& out;
  const void* context = nullptr;  ///< the tolerance's
  long double elements[3] = {};   ///< a pointwise operator's inputs at one place

  long double number(size_t position) const { return args[position].scalar().to_double(); }
};

using Formula = long double (*)(const Site& site);

/// Gives a float64 tensor of scales for each of the first results. It gets the reference's call, in
/// float64, and its results, and it runs on the reference. `dtype` is the case's.
using Rule = std::vector<Tensor> (*)(const Call& call, TensorList results, DType dtype);

struct Tolerance {
  double ulp;
  double tiny;
  Formula scale;
  Rule rule;
  Formula terms;
  const void* context = nullptr;  ///< for formulas that are not generated
};

/// An operator that a plugin can have a kernel for.
struct Subject {
  std::string_view name;
  bool pointwise;
  std::optional<Tolerance> tolerance;
  std::span<const WrittenCase> cases;
  std::string_view untestable = {};  ///< why it has no cases, for an operator of a plugin

  /// Whether its floating results may be rounded.
  bool rounds() const { return tolerance && tolerance->ulp > 0; }
};

std::span<const Subject> generated_subjects();

/// The generated ones, and then those that were added. Valid until the next `add_subject`.
std::span<const Subject> subjects();

/// For an operator that was defined at run time, whose oracle is its decomposition on the
/// reference. What the subject points to must last. A name that is there already is left alone.
void add_subject(const Subject& subject);

}  // namespace opdock::conformance
