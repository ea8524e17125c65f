target_sources(onednn_plugin PRIVATE
  attention.cpp
  average_pool.cpp
  batch_norm.cpp
  convolution.cpp
  convolution_loops.cpp
  layer_norm.cpp
  layers.cpp
  matmul.cpp
  max_pool.cpp
  primitive.cpp
  product.cpp
  softmax.cpp
  stacks.cpp
  view.cpp)
