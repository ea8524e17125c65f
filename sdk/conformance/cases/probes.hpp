// A probe is one way to turn a written case into calls. Each departs from small, dense tensors of
// ordinary numbers in one respect, so its name says what a failure is about.
#pragma once

#include <string>

#include "cases/layouts.hpp"
#include "cases/sizes.hpp"
#include "cases/values.hpp"

namespace opdock::conformance {

enum class Destination : uint8_t {
  kFresh,    ///< the operator returns new tensors
  kGuarded,  ///< the `out=` variant if there is one, and otherwise as kFresh
  kOut,      ///< the `out=` variant, on a tensor of its own
  kInPlace,  ///< the in-place variant
  kAliased,  ///< the `out=` variant, on the probe's argument
};

/// The calls that follow the first.
enum class Sequel : uint8_t {
  kNone,
  kRepeat,      ///< the same again, for races
  kChange,      ///< the same tensors with new elements
  kConstants,   ///< the probe's argument is constant, and all else about it changes
  kNeighbours,  ///< calls that differ from the first in one respect
  kBadIndices,
};

/// Where the first call is made.
enum class Setting : uint8_t {
  kPlain,
  kThreads,     ///< on several threads at once, each with inputs of its own
  kSideStream,  ///< on a new stream, where slow work comes before the inputs
};

struct Probe {
  std::string name;
  Sizes sizes = {};
  /// The position of the one argument that the next two, and the sequel, apply to.
  std::optional<size_t> argument = {};
  Arrangement arrangement = Arrangement::kDense;
  Values values = Values::kOrdinary;
  Destination destination = Destination::kGuarded;
  Arrangement out_arrangement = Arrangement::kDense;
  Sequel sequel = Sequel::kNone;
  Setting setting = Setting::kPlain;
  /// The argument is a number in host memory, beside tensors on a device.
  bool host_number = false;
  /// It favours calls that leave out no optional tensor and no result.
  bool fullest = false;
  /// Inputs that could be one tensor are.
  bool twins = false;
  /// The argument is a float32 number beside tensors of a half type.
  bool wide_number = false;
  /// It checks the gradients of the first result, and not the results.
  bool gradient = false;
  bool costly = false;
  /// Only `--thorough` and `--case` run it.
  bool thorough = false;

  bool is_far() const {
    return arrangement == Arrangement::kFar || out_arrangement == Arrangement::kFar;
  }
  bool applies_to(const Draft::Slot& slot) const { return !argument || *argument == slot.position; }
};

std::vector<Probe> probes_for(const Subject& subject, const Operator& op,
                              const WrittenCase& written);

}  // namespace opdock::conformance
