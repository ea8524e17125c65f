// A plugin of plain float32 kernels, written as a first attempt would be. They are sound until the
// option `fault` names one.
#pragma once

#include <opdock/plugin.hpp>

#include <string>

namespace faulty {

using namespace opdock::plugin;

inline bool has(const Call& call, std::string_view fault) {
  return call.state<std::string>() == fault;
}

/// The element at a row-major position.
template <class T = float>
T& at(In tensor, int64_t position) {
  int64_t offset = 0;
  for (int64_t d = tensor.dim() - 1; d >= 0; position /= tensor.size(d--)) {
    offset += position % tensor.size(d) * tensor.stride(d);
  }
  return const_cast<T*>(tensor.data<T>())[offset];
}

void add_loops(Plugin& plugin);
void add_layers(Plugin& plugin);

}  // namespace faulty
