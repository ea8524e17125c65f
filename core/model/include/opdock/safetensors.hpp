#pragma once

#include <opdock/tensor.hpp>

#include <filesystem>
#include <map>
#include <string>

namespace opdock {

using NamedTensors = std::map<std::string, Tensor>;

/// The tensors are copies, and do not depend on the file afterwards.
OPDOCK_API NamedTensors read_safetensors(const std::filesystem::path& file);

/// Writes the whole file, or leaves what was there. Tensors may have any strides.
OPDOCK_API void write_safetensors(const std::filesystem::path& file, const NamedTensors& tensors);

}  // namespace opdock
