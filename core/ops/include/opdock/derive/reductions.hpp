#pragma once

#include <opdock/ops.hpp>

namespace opdock::derive {

/// How many elements of a tensor of these sizes go into each one of its reduction over `dim`.
SymInt terms(SymIntList sizes, OptionalIntList dim);

/// A view that repeats `grad` over the reduced dimensions.
Tensor sum(const Tensor& grad, SymIntList sizes, OptionalIntList dim, bool keepdim);
Tensor mean(const Tensor& grad, SymIntList sizes, OptionalIntList dim, bool keepdim);

/// Elements that tie for the greatest share the gradient evenly.
Tensor amax(const Tensor& grad, const Tensor& self, const Tensor& result, IntList dim,
            bool keepdim);

/// The running sums from the other end.
Tensor cumsum(const Tensor& grad, int64_t dim);

}  // namespace opdock::derive
