#pragma once

#include "elements.hpp"
#include "table.hpp"

namespace opdock::conformance {

/// The error that a call's gradients may have. They come from a chain of kernels, so it is looser
/// than any one kernel's.
class GradientBound {
 public:
  /// `wanted` has the reference's gradient for each input, or None.
  GradientBound(const Subject& subject, const Call& call, DType dtype, TensorList wanted);

  /// What is wrong with one of the plugin's gradients, or nothing.
  std::string compare(const Tensor& wanted, const Tensor& actual) const;

 private:
  double relative_;
  double scale_ = 1;  ///< the size of the terms that may cancel
};

}  // namespace opdock::conformance
