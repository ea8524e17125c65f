// Judging one call of a running program. All tensors here are in host memory.
#pragma once

#include <opdock/router.hpp>

#include "judge/allowance.hpp"

namespace opdock::diagnostics {

/// What is wrong with `actual`, by the operator's bound, or nothing.
std::string strict_disagreement(const Router& reference, const conformance::Subject& subject,
                                const conformance::Call& call, TensorList actual,
                                const conformance::Allowance& allowance);

/// The same, as `run --expect` judges a model's outputs.
std::string loose_disagreement(const Router& reference, const conformance::Call& call,
                               TensorList actual);

/// For two tensors of one dtype and shape.
bool same_bytes(const Tensor& a, const Tensor& b);

}  // namespace opdock::diagnostics
