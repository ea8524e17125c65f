// The product of two matrices by our own loops, on one thread.
#pragma once

#include "backend.hpp"

namespace opdock::onednn {

template <class T>
struct Matrix {
  T* data;
  int64_t row_step;
  int64_t column_step;

  T* at(int64_t row, int64_t column) const { return data + row * row_step + column * column_step; }
  Matrix from(int64_t row, int64_t column) const {
    return {at(row, column), row_step, column_step};
  }
  Matrix transposed() const { return {data, column_step, row_step}; }
};

/// out = alpha * left * right + beta * addend.
template <class T, class Right = T>
struct Product {
  int64_t rows;
  int64_t depth;  ///< may be 0
  int64_t columns;
  Matrix<const T> left;
  Matrix<const Right> right;
  Matrix<T> out;                ///< its column step is 1
  Matrix<const T> addend = {};  ///< optional; its column step is 0 or 1
  T alpha = 1;
  T beta = 1;
};

/// About how many multiply-adds of float32 one thread does in a nanosecond.
inline constexpr int64_t kMultiplyAddsPerNanosecond = 100;

/// Up to this many rows, dot products cost less than transposing `right`.
inline constexpr int64_t kMostDotRows = 3;

/// For float, double and int64_t. Beside float, `right` may hold halves if both operands lie dense
/// along the depth, which suits up to kMostDotRows rows.
template <class T, class Right = T>
void multiply(Isa isa, const Product<T, Right>& product);

}  // namespace opdock::onednn
