// From the new value of a view to the new value of what it views.
#pragma once

#include <opdock/operator.hpp>

#include <functional>

namespace opdock {

bool has_inverse(const Operator& view);

/// `args` are those of the view's call. `parent` gives the old value, if that is needed.
Tensor invert(const Operator& view, std::span<const Value> args, const Tensor& value,
              SymIntList parent_sizes, const std::function<Tensor()>& parent);

/// Whether they have one dtype, offset, sizes and strides for all values of the symbols.
bool same_layout(const Tensor& a, const Tensor& b);

/// `value` in the layout and the dtype of `old`, which has its sizes.
Tensor laid_out_like(const Tensor& old, const Tensor& value);

}  // namespace opdock
