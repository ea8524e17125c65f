#pragma once

#include <opdock/device.hpp>

#include <support/tensors.hpp>

namespace opdock::test {

using SimOptions = std::map<std::string, std::string>;

inline Config on_sim(const SimOptions& options = {}) {
  return {.backends = {{.plugin = "sim", .options = options}}, .fallback = FallbackPolicy::kError};
}

/// Runs a fixture on the current backends, and returns its outputs.
inline NamedTensors expect_pytorch_outputs(const Model& model, const std::string& name) {
  const std::string stem = FIXTURES "/" + name;
  const NamedTensors expected = read_safetensors(stem + ".out.safetensors");
  NamedTensors outputs = model.run_named(read_safetensors(stem + ".in.safetensors"));
  EXPECT_EQ(outputs.size(), expected.size());
  for (const auto& [key, tensor] : expected) {
    EXPECT_EQ(compare(outputs.at(key), tensor).difference, "") << key;
  }
  return outputs;
}

}  // namespace opdock::test
