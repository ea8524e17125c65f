#pragma once

#include <array>

#include "axis.hpp"
#include "view.hpp"

namespace opdock::onednn {

/// Dense images in one order.
template <class T>
struct MaxPool {
  const T* from;
  T* to;
  int64_t* indices;  ///< may be null
  int64_t batch;
  int64_t channels;
  Axis y;
  Axis x;
};

/// Height and width.
inline std::array<Axis, 2> pooling_axes(In elements, In windows, Ints kernel_size, Ints stride,
                                        Ints padding, Ints dilation) {
  const auto axis = [&](int d) {
    return Axis{elements.size(d - 2), windows.size(d - 2), kernel_size[d], stride[d],
                padding[d],           dilation[d]};
  };
  return {axis(0), axis(1)};
}

}  // namespace opdock::onednn
