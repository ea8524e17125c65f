// What a tolerance's `rule` can name. Each is a Rule: it gives, for each element of a result, the
// size of the numbers whose rounding errors reach it.
#pragma once

#include "table.hpp"

namespace opdock::conformance::rules {

/// No rule, but what rules are made with. It leaves alone a tensor that is not float64.
Tensor magnitude_of(const Tensor& tensor);

/// For sums of products: the operator on the magnitudes of its arguments.
std::vector<Tensor> magnitudes(const Call& call, TensorList results, DType dtype);

std::vector<Tensor> batch_norm(const Call& call, TensorList results, DType dtype);
std::vector<Tensor> batch_statistics(const Call& call, TensorList results, DType dtype);
std::vector<Tensor> batch_norm_backward(const Call& call, TensorList results, DType dtype);
std::vector<Tensor> layer_norm(const Call& call, TensorList results, DType dtype);
std::vector<Tensor> layer_norm_backward(const Call& call, TensorList results, DType dtype);
std::vector<Tensor> softmax(const Call& call, TensorList results, DType dtype);
std::vector<Tensor> attention(const Call& call, TensorList results, DType dtype);

}  // namespace opdock::conformance::rules
