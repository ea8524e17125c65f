// Each file of layers adds its own kernels.
#pragma once

#include <opdock/plugin/operators.hpp>
#include <opdock/plugin/registration.hpp>

namespace opdock::onednn {

namespace aten = plugin::aten;

/// A kernel as a type, so that its C entry point calls it with no pointer between them.
template <auto Kernel>
struct Direct {
  template <class... Args>
  void operator()(plugin::Call& call, Args... args) const {
    Kernel(call, args...);
  }
};

void add_attention_kernel(plugin::Plugin& plugin);
void add_average_pool_kernels(plugin::Plugin& plugin);
void add_batch_norm_kernel(plugin::Plugin& plugin);
void add_batch_norm_training_kernels(plugin::Plugin& plugin);
void add_convolution_backward_kernel(plugin::Plugin& plugin);
void add_convolution_kernel(plugin::Plugin& plugin);
void add_layer_norm_backward_kernel(plugin::Plugin& plugin);
void add_layer_norm_kernels(plugin::Plugin& plugin);
void add_matmul_kernels(plugin::Plugin& plugin);
void add_max_pool_backward_kernel(plugin::Plugin& plugin);
void add_max_pool_kernels(plugin::Plugin& plugin);
void add_softmax_kernel(plugin::Plugin& plugin);

}  // namespace opdock::onednn
