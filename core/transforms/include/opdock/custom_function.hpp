// A function whose gradient its author writes.
#pragma once

#include <opdock/tensor.hpp>

#include <any>
#include <functional>
#include <string>
#include <vector>

namespace opdock {

/// What forward leaves for backward.
struct ForwardContext {
  /// Kept as they are when forward returns: a later write to one is an error in backward. Tensors
  /// belong here, since one in `state` or in a capture is not checked and may never be freed.
  std::vector<Tensor> saved;
  /// The outputs and saved tensors that do not vary with the inputs, such as masks.
  std::vector<Tensor> constants;
  std::any state;
};

struct BackwardContext {
  std::vector<Tensor> saved;
  /// For each input, whether its gradient is needed.
  std::vector<bool> wanted;
  const std::any& state;
};

struct CustomFunction {
  /// For errors.
  std::string name;
  /// Its calls are not recorded. It must return each input that it writes to.
  std::function<std::vector<Tensor>(ForwardContext& context, TensorList inputs)> forward;
  /// Gets a gradient for each output, which it must not write to: zeros if the output went unused,
  /// and None if it is a constant. Returns one for each input, where None stands for zeros. Threads
  /// may run it at once.
  std::function<std::vector<Tensor>(const BackwardContext& context, TensorList grads)> backward;

  /// Runs `forward`. The outputs keep a copy of `backward`. An input may be None.
  OPDOCK_API std::vector<Tensor> operator()(TensorList inputs) const;
};

}  // namespace opdock
