#pragma once

#include "backend.hpp"

namespace opdock::onednn {

/// About how many float32 elements one thread's softmax takes in a nanosecond.
inline constexpr int64_t kSoftmaxElementsPerNanosecond = 4;

/// Softmax along each row of a dense matrix of float or double, in place and on one thread. A row
/// of only -inf gives zeros.
template <class T>
void attention_weights(Isa isa, T* scores, int64_t rows, int64_t size);

}  // namespace opdock::onednn
