#pragma once

#include <opdock/call/infer.hpp>
#include <opdock/ops.hpp>

namespace opdock::decompose {

/// A pointwise call of floats that several steps stand in for. They compute in float32 or wider,
/// and the result has the dtype and the layout that a kernel's would.
class Elementwise {
 public:
  explicit Elementwise(ListRef<shape::Symbolic> inputs)
      : spec_(
            call::infer_pointwise(shape::Promotion::kFloat, Category::kFloating, inputs, dtype_)) {}

  Tensor operand(const Tensor& input) const { return to(input, promote_types(dtype_, kFloat32)); }

  Tensor finish(const Tensor& result) const {
    if (has_layout(result)) return to(result, dtype_);
    return copy(spec_.strides.empty() ? empty(spec_.sizes, dtype_)
                                      : empty_strided(spec_.sizes, spec_.strides, dtype_),
                result);
  }

 private:
  /// The steps may meet inputs of different layouts in another order than the call lists them.
  bool has_layout(const Tensor& result) const {
    const shape::DecidingLayout<SymInt> layout;
    if (spec_.strides.empty()) return shape::Symbolic(result).is_contiguous();
    for (size_t d = 0; d < spec_.sizes.size(); ++d) {
      if (result.sym_strides()[d] != spec_.strides[d] && spec_.sizes[d] > 1) return false;
    }
    return true;
  }

  DType dtype_ = kFloat32;
  shape::Spec<shape::Symbolic> spec_;
};

}  // namespace opdock::decompose
