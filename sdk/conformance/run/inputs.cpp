#include "run/inputs.hpp"

#include <opdock/device.hpp>

#include <algorithm>
#include <cmath>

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

/// The first slot that could hold the same tensor as `slot`.
size_t twin_of(const Draft& draft, size_t slot) {
  const TensorDraft& own = draft.slots()[slot].tensor;
  const auto found = std::ranges::find_if(draft.slots(), [&](const Draft::Slot& other) {
    return other.tensor.sizes.list() == own.sizes.list() && other.tensor.dtype == own.dtype &&
           other.tensor.role == own.role && other.tensor.limit == own.limit;
  });
  return static_cast<size_t>(found - draft.slots().begin());
}

bool has_twins(const Draft& draft) {
  for (size_t i = 0; i < draft.slots().size(); ++i) {
    if (twin_of(draft, i) != i) return true;
  }
  return false;
}

bool takes(const Operator& op, std::string_view argument) {
  return std::ranges::count(op.schema().arguments, argument, &Argument::name) != 0;
}

Call attributes_of(const Draft& draft) {
  return draft.complete(std::vector<Tensor>(draft.slots().size()));
}

/// Whether a stride of 0 lies along the call's argument `dim`, or anywhere if it has none.
bool repeats_along_dim(const Draft& draft, const Geometry& geometry) {
  const Call call = attributes_of(draft);
  const int64_t rank = std::ssize(geometry.strides);
  if (rank == 0 || !takes(*call.op, "dim")) {
    return std::ranges::count(geometry.strides, 0) > 0;
  }
  return geometry.strides[static_cast<size_t>(((call["dim"].integer() % rank) + rank) % rank)] == 0;
}

/// How many tensors a call has, and how many results a mask asks for.
int64_t fullness(const Case& of, const Recipe& recipe) {
  const Draft draft(of.op, of.written, recipe);
  const int64_t tensors = std::ssize(draft.slots());
  if (!takes(of.op, "output_mask")) return tensors;
  const Call call = attributes_of(draft);
  return tensors + std::ranges::count(call["output_mask"].ints(), 1);
}

/// Numbers that the device can hold, and that mean one thing there.
Tensor draw_within(const DeviceInfo& limits, Values values, TensorDraft tensor, DType target,
                   size_t ordinal, Random& random) {
  const DType dtype = tensor.dtype;
  if (limits.int64_as_int32) {
    // The special numbers overflow int32 in most calls, and a sweep's should not.
    const DType range = values == Values::kSweep ? kInt16 : kInt32;
    if (dtype == kInt64 && !tensor.holds_indices()) tensor.dtype = range;
    if (target == kInt64 && values == Values::kSweep) target = range;
  }
  Tensor drawn = draw_values(values, tensor, target, ordinal, random);
  if (tensor.dtype != dtype) return converted(drawn, dtype);
  if (!limits.flush_to_zero || !is_floating(dtype)) return drawn;
  const Tensor wide = converted(drawn, kFloat64);
  const double least = Format::of(dtype).least_normal();
  for (double& number : doubles(wide)) {
    if (number != 0 && std::abs(number) < least) number = std::copysign(least, number);
  }
  return converted(wide, dtype);
}

}  // namespace

Recipe draw_recipe(const Case& of, Random& random) {
  Recipe best{of.dtype, of.variant, draw_letters(of.written.letters, of.probe.sizes, random),
              random.bits()};
  for (int draw = 0; of.probe.fullest && draw < 12; ++draw) {
    Recipe other = best;
    other.choices = random.bits();
    if (fullness(of, other) > fullness(of, best)) best = std::move(other);
  }
  return best;
}

bool probe_suits(const Case& of, const Draft& draft) {
  const Probe& probe = of.probe;
  if (probe.wide_number && !is_half(draft.dtype())) return false;
  if (probe.gradient && !is_floating(draft.dtype())) return false;
  if (probe.twins && !has_twins(draft)) return false;
  if (draft.slots().empty()) {
    return probe.values == Values::kOrdinary && !probe.argument &&
           (probe.sequel <= Sequel::kRepeat || probe.sequel == Sequel::kNeighbours);
  }
  return std::ranges::any_of(draft.slots(), [&](const Draft::Slot& slot) {
    return values_suit(of, slot) && suits(probe.arrangement, slot.tensor.sizes) &&
           (probe.sequel != Sequel::kBadIndices || slot.tensor.holds_indices());
  });
}

Inputs::Inputs(const Case& of, const Recipe& recipe, Arrangement arrangement, Random& random,
               Device device)
    : case_(of), random_(random), device_(device), draft_(of.op, of.written, recipe) {
  for (Draft::Slot& slot : draft_.slots()) {
    const bool probed = of.probe.applies_to(slot);
    if (probed && of.probe.wide_number) slot.tensor = {{}, kFloat32, Role::kAny, 0};
    const bool on_host = probed && of.probe.host_number;
    if (on_host) slot.tensor.sizes = {};
    const bool constant = probed && of.probe.sequel == Sequel::kConstants;
    const IntList sizes = slot.tensor.sizes;
    Geometry geometry = lay_out(probed ? arrangement : Arrangement::kDense, sizes, random,
                                info_of(device).alignment);
    if (slot.tensor.role == Role::kDistinctIndex && repeats_along_dim(draft_, geometry)) {
      geometry = lay_out(Arrangement::kDense, sizes, random);
    }
    // A constant is the second of two in its storage.
    if (constant) geometry.offset = count_of(sizes);
    Buffer& buffer = buffers_.emplace_back(sizes, slot.tensor.dtype, geometry, Poison::kInput,
                                           on_host ? kHost : device);
    if (constant) {
      buffer.move_to({.strides = geometry.strides});
      fill(buffers_.size() - 1);
      buffer.move_to(geometry);
    }
    fill(buffers_.size() - 1);
    if (constant) buffer.freeze();
  }
}

Call Inputs::call_with(const Tensor& (Buffer::*side)() const) const {
  std::vector<Tensor> tensors;
  tensors.reserve(buffers_.size());
  for (size_t i = 0; i < buffers_.size(); ++i) {
    tensors.push_back((buffers_[case_.probe.twins ? twin_of(draft_, i) : i].*side)());
  }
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
  overwrite(buffers_[slot].image(),
            draw_within(info_of(device_), values, drafted.tensor, dtype(), slot, random_));
}

}  // namespace opdock::conformance
