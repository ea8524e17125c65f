#pragma once

#include <opdock/plugin/registration.hpp>

namespace opdock::onednn {

/// Adds matrix products, attention, convolution, pooling, norms and softmax.
void add_layer_kernels(plugin::Plugin& plugin);

}  // namespace opdock::onednn
