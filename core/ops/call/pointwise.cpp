#include <opdock/call/pointwise.hpp>
#include <opdock/router.hpp>

namespace opdock::call {
namespace {

using shape::Promotion;

/// Whether rounding an input to a half dtype would lose what ATen keeps: it does half arithmetic in
/// float32, with a number or a tensor of no dimensions at that precision.
bool needs_float32(const RawTensor& input, DType half) {
  if (input.dim() > 0 || input.dtype() == half) return false;
  if (!input.is_on_host()) return true;  // to look would wait for the device
  const Scalar number = Scalar::load(input.address(), input.dtype());
  return number.rounded_to(half).to_double() != number.to_double();
}

/// An element may be written where it was read, and nowhere else that is still to be read.
bool writes_over(const RawTensor& into, const RawTensor& input) {
  const bool same_start =
      into.is_on_host() && input.is_on_host()
          ? into.address() == input.address()
          : into.shares_storage(input) && into.storage_offset() == input.storage_offset();
  const bool same_elements = same_start && into.dtype() == input.dtype() &&
                             into.sizes() == input.sizes() && into.strides() == input.strides();
  return !same_elements && may_overlap(into, input);
}

}  // namespace

[[gnu::flatten]] void Pointwise::adapt(const Operator& op, Promotion promotion, Category least,
                                       Input* inputs, size_t count) {
  const RawTensor* tensors[kMostInputs] = {};
  for (size_t i = 0; i < count; ++i) tensors[i] = &*inputs[i];
  const ListRef<const RawTensor*> given(tensors, count);
  dtype_ = shape::compute_type(promotion, least, given);
  shape::Spec<RawTensor> spec = shape::pointwise(promotion, dtype_, given);

  const RawTensor* wide = nullptr;
  if (is_half(dtype_) && (promotion == Promotion::kCommon || promotion == Promotion::kFloat)) {
    for (const RawTensor* input : given) {
      if (needs_float32(*input, dtype_)) wide = input;
    }
  }
  if (wide != nullptr) {
    spec.via_float32 = !Router::current().takes_wide_numbers(op, dtype_, thread_state.device);
    if (spec.via_float32) dtype_ = kFloat32;
  }

  bool overlapping = false;
  for (size_t i = 0; i < count; ++i) {
    overlapping = overlapping || (into_ != nullptr && writes_over(*into_, *given[i]));
    const bool is_mask = i == 0 && promotion == Promotion::kSelect;
    if (!is_mask) inputs[i].cast(given[i] == wide ? kFloat32 : dtype_);
    inputs[i].expand(spec.sizes);
  }
  place(spec, overlapping);
}

}  // namespace opdock::call
