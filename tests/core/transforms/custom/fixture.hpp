#pragma once

#include <fused/ops.hpp>
#include <support/tensors.hpp>

namespace opdock::test {

using testing::ElementsAre;
using testing::HasSubstr;

/// The plugin serves float32. Other dtypes go to the decompositions, on the reference.
class Custom : public testing::Test {
 protected:
  static Config with_fused() {
    return {.backends = {{.plugin = FUSED_PLUGIN}}, .fallback = FallbackPolicy::kAllow};
  }

  static uint64_t expansions(std::string_view op) {
    return Router::current().expansions(*find_operator(op));
  }

 private:
  const UseBackends fused_{with_fused()};
};

}  // namespace opdock::test
