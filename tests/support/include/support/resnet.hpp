// A training step of ResNet-18, over tensors that are named as in timm's state_dict.
#pragma once

#include <opdock/opdock.hpp>

namespace opdock::test {

class ResNetStep {
 public:
  static constexpr double kLearningRate = 0.01;

  /// `tensors` also holds "images" and "labels". It makes the parameters leaves.
  explicit ResNetStep(const NamedTensors& tensors) {
    for (const auto& [name, tensor] : tensors) {
      const bool parameter = name.ends_with(".weight") || name.ends_with(".bias");
      names_.push_back(name);
      inputs_.push_back(parameter ? set_requires_grad(tensor) : tensor);
      if (parameter) parameters_.push_back(name);
    }
  }

  TensorList inputs() const { return inputs_; }
  const std::vector<std::string>& names() const { return names_; }

  /// Gives each parameter's gradient and then the loss. It updates the running statistics and, by
  /// plain SGD, the parameters.
  std::vector<Tensor> operator()(TensorList inputs) const {
    const NamedTensors state = named(inputs);
    const Tensor chosen = gather(softmax(logits(state), 1), 1, unsqueeze(state.at("labels"), 1));
    const Tensor loss = neg(mean(log(chosen)));
    std::vector<Tensor> parameters;
    parameters.reserve(parameters_.size());
    for (const std::string& name : parameters_) parameters.push_back(state.at(name));
    std::vector<Tensor> results = grad(loss, parameters);
    const NoGrad update;
    for (size_t i = 0; i < results.size(); ++i) sub_(parameters[i], results[i], kLearningRate);
    results.push_back(detach(loss));
    return results;
  }

  /// The inputs as they are now, "loss", and "grad.NAME" for each parameter.
  NamedTensors outcome(TensorList results) const {
    NamedTensors all = named(inputs_);
    for (size_t i = 0; i < parameters_.size(); ++i) all["grad." + parameters_[i]] = results[i];
    all["loss"] = results[parameters_.size()];
    return all;
  }

 private:
  NamedTensors named(TensorList inputs) const {
    NamedTensors state;
    for (size_t i = 0; i < inputs.size(); ++i) state[names_[i]] = inputs[i];
    return state;
  }

  static Tensor convolve(const NamedTensors& state, const Tensor& x, const std::string& layer,
                         const std::string& norm, int64_t stride) {
    const Tensor& weight = state.at(layer + ".weight");
    add_(state.at(norm + ".num_batches_tracked"), 1);
    return batch_norm(conv2d(x, weight, {}, stride, weight.sym_size(2) / 2),
                      state.at(norm + ".weight"), state.at(norm + ".bias"),
                      state.at(norm + ".running_mean"), state.at(norm + ".running_var"), true, 0.1,
                      1e-5, false);
  }

  static Tensor block(const NamedTensors& state, const Tensor& x, const std::string& name,
                      int64_t stride) {
    const Tensor inner = relu_(convolve(state, x, name + "conv1", name + "bn1", stride));
    const Tensor outer = convolve(state, inner, name + "conv2", name + "bn2", 1);
    if (!state.contains(name + "downsample.0.weight")) return relu_(add_(outer, x));
    return relu_(
        add_(outer, convolve(state, x, name + "downsample.0", name + "downsample.1", stride)));
  }

  static Tensor logits(const NamedTensors& state) {
    Tensor x = max_pool2d(relu_(convolve(state, state.at("images"), "conv1", "bn1", 2)), 3, 2, 1);
    for (const std::string layer : {"layer1", "layer2", "layer3", "layer4"}) {
      x = block(state, block(state, x, layer + ".0.", layer == "layer1" ? 1 : 2), layer + ".1.", 1);
    }
    return linear(flatten(adaptive_avg_pool2d(x, {1, 1}), 1), state.at("fc.weight"),
                  state.at("fc.bias"));
  }

  std::vector<std::string> names_;
  std::vector<std::string> parameters_;
  std::vector<Tensor> inputs_;
};

}  // namespace opdock::test
