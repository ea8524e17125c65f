#pragma once

#include "table.hpp"

namespace opdock::conformance {

/// What a tensor may hold.
enum class Role : uint8_t {
  kAny,
  kFinite,
  kPositive,
  kMask,           ///< added to scores
  kIndex,          ///< from 0 to just before the limit
  kSignedIndex,    ///< from minus the limit to just before it
  kDistinctIndex,  ///< as kIndex, and none twice along a dimension that is within the limit
};

struct TensorDraft {
  Dims sizes;
  DType dtype;
  Role role;
  int64_t limit;

  bool holds_indices() const { return role >= Role::kIndex; }
};

/// Everything that decides a call's arguments, but for the tensors' layouts and elements.
struct Recipe {
  DType dtype;
  int variant;
  std::vector<Dims> letters;  ///< a number is a run of one
  uint64_t choices;           ///< the seed for `any`
};

/// A call whose tensors are only described. A written case fills it in.
class Draft {
 public:
  struct Slot {
    size_t position;
    size_t item;  ///< within a list
    TensorDraft tensor;
  };

  Draft(const Operator& op, const WrittenCase& written, const Recipe& recipe);

  const std::vector<Slot>& slots() const { return slots_; }
  std::vector<Slot>& slots() { return slots_; }
  /// `tensors` has one for each slot.
  Call complete(TensorList tensors) const;

  // For the written case.
  const void* context() const { return context_; }
  DType dtype() const { return recipe_.dtype; }
  int64_t number(size_t letter) const { return recipe_.letters[letter][0]; }
  Dims run(size_t letter) const { return recipe_.letters[letter]; }
  int64_t any(int64_t count) { return choices_.below(count); }
  int64_t each(int64_t count);
  DType each_of(DTypeSet dtypes);
  void set(size_t position, const ValueRef& value) { call_.args[position] = Value(value); }
  /// A Tensor argument takes a list of one.
  void set_tensors(size_t position, ListRef<std::optional<TensorDraft>> tensors);

 private:
  const void* context_;
  Recipe recipe_;
  Random choices_;
  Call call_;
  std::vector<Slot> slots_;
};

std::vector<DType> listed(DTypeSet dtypes);

}  // namespace opdock::conformance
