#pragma once

#include <opdock/plugin/op.hpp>

#include "loops/by_dtype.hpp"
#include "loops/tiles.hpp"

namespace opdock::onednn {

/// How many of a kernel's arguments are tensors to read. They come first.
template <class... Args>
constexpr size_t count_inputs(const plugin::Op<Args...>& /*op*/) {
  return (size_t{std::is_same_v<Args, plugin::In>} + ...);
}

/// How many lie between those and the output.
template <class... Args>
constexpr size_t count_attributes(const plugin::Op<Args...>& op) {
  return sizeof...(Args) - count_inputs(op) - 1;
}

/// Each of these sets the loops for its dtypes, in a table with an entry for each line of
/// <opdock/plugin/pointwise.inc>. They are apart so that they compile side by side.
void find_float_loops(Isa isa, ByDType<Loop>* table);
void find_half_loops(Isa isa, ByDType<Loop>* table);
void find_integer_loops(Isa isa, ByDType<Loop>* table);

}  // namespace opdock::onednn
