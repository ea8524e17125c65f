// Products of stacks of matrices of any dtype and strides, shared between oneDNN and our loops.
#pragma once

#include "view.hpp"

namespace opdock::onednn {

inline constexpr OpdockScalar kOne{OPDOCK_INT, {.i = 1}};

/// out = alpha * left * right + beta * addend. Each view has the dimensions batch, rows, columns.
struct Stacks {
  View left;
  View right;
  View out;
  View addend;     ///< absent if its data is null
  In right_owner;  ///< the tensor that `right` looks into, if it may be weights
  Scalar alpha = kOne;
  Scalar beta = kOne;
};

/// It may change `stacks`.
void multiply_stacks(const Call& call, Stacks& stacks);

}  // namespace opdock::onednn
