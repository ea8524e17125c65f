#pragma once

#include <opdock/call/operand.hpp>
#include <opdock/call/output.hpp>
#include <opdock/operator.hpp>
#include <opdock/shape/pointwise.hpp>

namespace opdock::call {

/// The category of a Scalar argument that takes part in promotion.
inline Category category_of(const std::optional<Scalar>& number) {
  return number ? category(number->dtype()) : Category::kBool;
}

/// Gives a pointwise call's inputs one dtype and one shape, and finds its output.
class Pointwise : public Output {
 public:
  static constexpr size_t kMostInputs = 3;
  using Input = shape::Operand<RawTensor>;

  template <size_t N>
  [[gnu::always_inline]] Pointwise(const Operator& op, shape::Promotion promotion, Category least,
                                   const Tensor* destination, Input (&inputs)[N])
      : Output(destination) {
    const RawTensor* into = destination;
    static_assert(N <= kMostInputs);
    // Most calls have nothing to promote, broadcast or lay out.
    const RawTensor& first = *inputs[0];
    const size_t from = promotion == shape::Promotion::kSelect ? 1 : 0;
    dtype_ = inputs[from]->dtype();
    if (promotion == shape::Promotion::kFloat) least = Category::kFloating;
    const DType result = promotion == shape::Promotion::kCompare ? kBool : dtype_;
    bool plain = category(dtype_) >= least && first.dim() > 0 && thread_state.device.is_host();
    for (size_t i = 0; i < N; ++i) {
      plain = plain && inputs[i]->dtype() == (i < from ? kBool : dtype_) &&
              inputs[i]->is_contiguous() && (i == 0 || inputs[i]->sizes() == first.sizes());
    }
    if (plain && into == nullptr) {
      fresh_ = allocate_tensor(first.sizes(), result);
      return;
    }
    plain = plain && into->dtype() == result && into->is_contiguous() &&
            (into->is_same(first) || into->sizes() == first.sizes());
    for (size_t i = 0; i < N; ++i) {
      plain = plain && (into->is_same(*inputs[i]) || apart(*inputs[i], *into));
    }
    if (plain) {
      into->note_write();
    } else {
      adapt(op, promotion, least, inputs, N);
    }
  }

  /// The dtype that the kernel computes in.
  DType dtype() const { return dtype_; }

 private:
  /// For two contiguous tensors of one shape.
  static bool apart(const RawTensor& a, const RawTensor& b) {
    const auto start = [](const RawTensor& t) { return reinterpret_cast<uintptr_t>(t.address()); };
    const auto end = [&](const RawTensor& t) {
      return start(t) + (static_cast<uintptr_t>(t.numel()) * (t.abi().dl.dtype.bits / 8U));
    };
    return end(a) <= start(b) || end(b) <= start(a);
  }

  OPDOCK_API void adapt(const Operator& op, shape::Promotion promotion, Category least,
                        Input* inputs, size_t count);

  DType dtype_;
};

}  // namespace opdock::call
