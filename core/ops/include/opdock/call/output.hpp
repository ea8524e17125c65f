#pragma once

#include <opdock/device.hpp>
#include <opdock/shape/spec.hpp>

#include <utility>

namespace opdock::call {

inline Tensor make(const shape::Spec<RawTensor>& spec) {
  if (!thread_state.device.is_host()) [[unlikely]] {
    return allocate_tensor(spec.sizes, spec.strides, spec.dtype, thread_state.device);
  }
  return spec.strides.empty() ? allocate_tensor(spec.sizes, spec.dtype)
                              : allocate_tensor(spec.sizes, spec.strides, spec.dtype);
}

inline Tensor make(const RawTensor& base, const shape::ViewSpec<RawTensor>& spec) {
  return spec.strides.empty() ? make_view(base, spec.sizes, spec.offset)
                              : make_view(base, spec.sizes, spec.strides, spec.offset);
}

/// Gives a view that was just made a family of its own, and a dtype as wide as the one that it has.
OPDOCK_API Tensor detach_as(Tensor view, DType dtype);

inline Tensor make(const RawTensor& base, const shape::DetachedSpec<RawTensor>& spec) {
  return detach_as(make(base, spec.view), spec.dtype);
}

/// Whether any byte between one's first and last element lies between the other's. On the host it
/// compares addresses, since two storages can borrow the same memory.
OPDOCK_API bool may_overlap(const RawTensor& a, const RawTensor& b);

/// Throws unless an in-place or `out=` call can write such a result to `into`.
OPDOCK_API void check_destination(const RawTensor& into, SymIntList sizes, DType dtype);

/// Writes a composite's result to the tensor of its in-place or `out=` variant.
OPDOCK_API void assign(const Tensor& into, const Tensor& result);

/// The tensor that a kernel fills. For an in-place or `out=` call that is the caller's own, unless
/// it overlaps an input or has another dtype: a new one then stands in, and is copied at the end.
class Output {
 public:
  /// `into` is null for a call that returns a new tensor.
  template <class... Inputs>
  Output(const Tensor* into, const shape::Spec<RawTensor>& spec, const Inputs&... inputs)
      : into_(into) {
    [[maybe_unused]] bool exempt = spec.may_be_self;
    place(spec, into != nullptr && (overlaps(inputs, std::exchange(exempt, false)) || ...));
  }

  const OpdockTensor* abi() const { return &(fresh_.defined() ? fresh_ : *into_).abi(); }

  /// The new tensor, or an undefined one if the result went to the caller's.
  Tensor finish() {
    if (into_ == nullptr) return std::move(fresh_);
    if (fresh_.defined()) assign(*into_, fresh_);
    return std::move(narrowed_);
  }

  /// For a call that decomposes after all.
  void discard() {
    fresh_ = {};
    narrowed_ = {};
  }

 protected:
  explicit Output(const Tensor* into) : into_(into) {}

  void place(const shape::Spec<RawTensor>& spec, bool overlapping) {
    if (into_ == nullptr && !spec.via_float32) {
      fresh_ = make(spec);
    } else {
      place_for_writing(spec, overlapping);
    }
  }

  const Tensor* into_;
  Tensor fresh_;

 private:
  OPDOCK_API void place_for_writing(const shape::Spec<RawTensor>& spec, bool overlapping);

  bool overlaps(TensorList inputs, bool may_be_output) const {
    if (may_be_output && inputs[0].is_same(*into_)) return false;
    bool any = false;
    for (const Tensor& input : inputs) {
      any = any || (input.defined() && !input.is_wrapped_number() && may_overlap(*into_, input));
    }
    return any;
  }

  Tensor narrowed_;  ///< the new result of a call whose kernel fills a float32 tensor
};

}  // namespace opdock::call
