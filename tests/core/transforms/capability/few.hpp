#pragma once

#include <support/tensors.hpp>

namespace opdock::test {

inline Config few_config(FallbackPolicy fallback) {
  return {.backends = {{FEW_PLUGIN}}, .fallback = fallback};
}

OPDOCK_IMMORTAL inline const Backend& few() { return load_backend({FEW_PLUGIN}); }

}  // namespace opdock::test
