#include "layers.hpp"

#include "kernels.hpp"

namespace opdock::onednn {

void add_layer_kernels(plugin::Plugin& plugin) {
  add_attention_kernel(plugin);
  add_average_pool_kernels(plugin);
  add_batch_norm_kernel(plugin);
  add_batch_norm_training_kernels(plugin);
  add_convolution_backward_kernel(plugin);
  add_convolution_kernel(plugin);
  add_layer_norm_backward_kernel(plugin);
  add_layer_norm_kernels(plugin);
  add_matmul_kernels(plugin);
  add_max_pool_backward_kernel(plugin);
  add_max_pool_kernels(plugin);
  add_softmax_kernel(plugin);
}

}  // namespace opdock::onednn
