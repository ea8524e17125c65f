#pragma once

#include <support/tensors.hpp>

#include <map>
#include <string>

namespace opdock::test {

/// The oneDNN plugin with these options, and no fallback.
inline Config onednn(const std::map<std::string, std::string>& options) {
  return {.backends = {{.plugin = "onednn", .options = options}},
          .fallback = FallbackPolicy::kError};
}

/// Runs a test on each instruction set, with three threads so that shares are uneven.
class OnEachIsa : public testing::TestWithParam<std::string> {
  UseBackends use_{onednn({{"isa", GetParam()}, {"threads", "3"}})};
};

#define INSTANTIATE_ON_EACH_ISA(Suite)                                             \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("baseline", "avx2", "avx512"), \
                           [](const auto& isa) { return isa.param; })

}  // namespace opdock::test
