// Reading and writing host tensors with no backend's help.
#pragma once

#include <opdock/tensor.hpp>

#include <span>
#include <vector>

namespace opdock::conformance {

/// A floating dtype's limits.
struct Format {
  int digits;
  int least_exponent;  ///< of a normal number
  int most_exponent;

  static Format of(DType floating);

  /// The gap from 1 to the next number.
  double epsilon() const;
  double least_normal() const;
  double most() const;
  /// The gap between neighbours around a finite number: one ulp.
  double spacing(double number) const;
};

/// The distance of each element from the first, in row-major order.
std::vector<int64_t> element_offsets(const Tensor& tensor);

Tensor contiguous_copy(const Tensor& tensor);
/// Copies a contiguous tensor into another of its sizes and dtype.
void overwrite(const Tensor& target, const Tensor& values);

// These take contiguous tensors.
Scalar element(const Tensor& tensor, int64_t i);
Tensor converted(const Tensor& tensor, DType dtype);
/// The elements of a float64 tensor.
std::span<double> doubles(const Tensor& tensor);

}  // namespace opdock::conformance
