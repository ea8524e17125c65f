#pragma once

#include <opdock/plugin/call.hpp>
#include <opdock/plugin/tensor.hpp>

#include "loops/tiles.hpp"

namespace opdock::onednn {

/// Elements in host memory.
struct Strided {
  const void* data;
  const int64_t* strides;  ///< in elements
  plugin::DType dtype;
};

/// What the `copy` kernel does, for memory that is no tensor. The two do not overlap.
void copy_elements(const plugin::Call& call, plugin::Ints sizes, Strided from, Strided to);

/// The loop that converts elements as `copy` does.
Loop converter(Isa isa, plugin::DType from, plugin::DType to);

}  // namespace opdock::onednn
