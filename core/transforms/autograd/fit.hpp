#pragma once

#include <opdock/derivative.hpp>

namespace opdock::autograd {

/// Sums a gradient over the dimensions that its input was broadcast along, and casts it to the
/// input's dtype. It records no guard that the broadcast has not.
void fit_gradient(Tensor& gradient, const Outline& input);

}  // namespace opdock::autograd
