#include "run/inputs.hpp"

#include <algorithm>

#include "elements.hpp"

namespace opdock::conformance {
namespace {

bool values_suit(const Case& of, const Draft::Slot& slot) {
  const bool any_size = of.subject.pointwise || !of.subject.rounds();
  return of.probe.applies_to(slot) && suits(of.probe.values, slot.tensor, any_size);
}

int64_t count_of(IntList sizes) {
  int64_t count = 1;
  for (const int64_t size : sizes) count *= size;
  return count;
}

}  // namespace

Recipe draw_recipe(const Case& of, Random& random) {
  return {of.dtype, of.variant, draw_letters(of.written.letters, of.probe.sizes, random),
          random.bits()};
}

bool probe_suits(const Case& of, const Draft& draft) {
  const Probe& probe = of.probe;
  if (probe.wide_number && !is_half(draft.dtype())) return false;
  if (probe.gradient && !is_floating(draft.dtype())) return false;
  if (draft.slots().empty()) {
    return probe.values == Values::kOrdinary && !probe.argument &&
           (probe.sequel <= Sequel::kRepeat || probe.sequel == Sequel::kNeighbours);
  }
  return std::ranges::any_of(draft.slots(), [&](const Draft::Slot& slot) {
    return values_suit(of, slot) && suits(probe.arrangement, slot.tensor.sizes) &&
           (probe.sequel != Sequel::kBadIndices || slot.tensor.holds_indices());
  });
}

Inputs::Inputs(const Case& of, const Recipe& recipe, Arrangement arrangement, Random& random)
    : case_(of), random_(random), draft_(of.op, of.written, recipe) {
  for (Draft::Slot& slot : draft_.slots()) {
    const bool probed = of.probe.applies_to(slot);
    if (probed && of.probe.wide_number) slot.tensor = {{}, kFloat32, Role::kAny, 0};
    const bool constant = probed && of.probe.sequel == Sequel::kConstants;
    const IntList sizes = slot.tensor.sizes;
    const bool repeats =
        arrangement == Arrangement::kExpanded || arrangement == Arrangement::kUniform;
    const bool arranged = probed && !(repeats && slot.tensor.role == Role::kDistinctIndex);
    Geometry geometry = lay_out(arranged ? arrangement : Arrangement::kDense, sizes, random);
    // A constant is the second of two in its storage.
    if (constant) geometry.offset = count_of(sizes);
    Buffer& buffer = buffers_.emplace_back(sizes, slot.tensor.dtype, geometry, Poison::kInput);
    if (constant) {
      buffer.move_to({.strides = geometry.strides});
      fill(buffers_.size() - 1);
      buffer.move_to(geometry);
    }
    fill(buffers_.size() - 1);
    if (constant) buffer.tensor().freeze();
  }
}

Call Inputs::call() const {
  std::vector<Tensor> tensors;
  tensors.reserve(buffers_.size());
  for (const Buffer& buffer : buffers_) tensors.push_back(buffer.tensor());
  return draft_.complete(tensors);
}

void Inputs::refill() {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (!buffers_[i].tensor().is_constant()) fill(i);
  }
}

void Inputs::move_constants(Arrangement arrangement) {
  for (Buffer& buffer : buffers_) {
    const Tensor& tensor = buffer.tensor();
    if (tensor.is_constant()) buffer.move_to(lay_out(arrangement, tensor.sizes(), random_));
  }
}

void Inputs::fill(size_t slot) {
  const Draft::Slot& drafted = draft_.slots()[slot];
  const Values values = values_suit(case_, drafted) ? case_.probe.values : Values::kOrdinary;
  overwrite(buffers_[slot].tensor(), draw_values(values, drafted.tensor, dtype(), slot, random_));
}

}  // namespace opdock::conformance
