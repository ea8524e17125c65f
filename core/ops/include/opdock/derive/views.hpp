#pragma once

#include <opdock/geometry.hpp>
#include <opdock/ops.hpp>

namespace opdock::derive {

/// Undoes `permute(self, dims)`.
Tensor permute(const Tensor& grad, IntList dims);

/// The gradient for a tensor that lies at `to`, from that of a tensor at `from` in the same
/// storage. Elements of `from` that share a place add up, and those of `to` share theirs equally.
OPDOCK_API Tensor restride(const Tensor& grad, const Geometry& from, const Geometry& to);

/// The gradient of a tensor at `whole`, with zeros where it shares a place with one at `part`.
Tensor without(const Tensor& grad, const Geometry& whole, const Geometry& part);

}  // namespace opdock::derive
