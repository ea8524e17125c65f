#pragma once

#include "axis.hpp"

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

}  // namespace opdock::onednn
