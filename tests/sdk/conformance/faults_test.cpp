#include <gmock/gmock.h>

#include <opdock/operator.hpp>

#include <algorithm>

#include "faulty_run.hpp"

namespace opdock::conformance {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;

struct Planted {
  int number;  ///< in the table of docs/conformance_cases.md, or 0
  const char* fault;
  const char* op;
  const char* probe;  ///< one that must fail
  const char* cause;
  const char* wraps = nullptr;

  friend std::ostream& operator<<(std::ostream& stream, const Planted& planted) {
    return stream << planted.fault;
  }
};

constexpr const char* kWrong = "elements are wrong";
constexpr const char* kPool = "max_pool2d_with_indices";

constexpr Planted kPlanted[] = {
    {1, "input-strides", "relu", "/transposed-self", kWrong},
    {2, "output-strides", "relu", "/out-stepped", "wrote outside its output, at offset 1 "},
    {3, "offset", "relu", "/offset-self", kWrong},
    {4, "channels-last", kPool, "/channels-last-self", kWrong},
    {5, "stride-zero", "relu", "/expanded-self", kWrong},
    {6, "alignment", "relu", "/sliced-self", kWrong},
    {7, "tail", "relu", "/length17-A", "1 of 17 elements are wrong; at [16]"},
    {7, "overrun", "relu", "/length17-A", "wrote outside its output, at offset 17 "},
    {8, "rank-0", "relu", "/least", "1 of 1 elements are wrong"},
    {9, "empty-sum", "addmm", "/zero-k", kWrong},
    {10, "rank-limit", "relu", "/rank5-A", kWrong},
    {11, "16-bit-size", "relu", "/long-A", kWrong},
    {12, "32-bit-offset", "relu", "/far-self", kWrong},
    {13, "nan-lost", "relu", "/lone-last-self", "expected nan but got 0"},
    {13, "max-nan", kPool, "/infinite", "expected nan"},
    {14, "max-zero", kPool, "/negative", "but got 0"},
    {15, "masked-row", "scaled_dot_product_attention", "/3.1/", "expected 0 within"},
    {16, "masked-softmax", "_softmax", "/masked", "expected nan but got 0"},
    {17, "no-shift", "_softmax", "/shifted", kWrong},
    {17, "overflow", "tanh", "/special", "nan"},
    {17, "lost-digits", "tanh", "/tiny", "but got 0"},
    {18, "beta-zero", "addmm", "/1.2/lone-first-self", "nan"},
    {19, "accumulator", "sum.dim_IntList", "/wide-", kWrong},
    {20, "variance", "layer_norm", "/shifted", kWrong},
    {21, "tf32", "addmm", "/small", kWrong},
    {22, "through-float", "mul.Tensor", "/special", kWrong},
    {23, "narrowed", "mul.Tensor", "/number-other", kWrong},
    {24, "ties-up", "copy", "/special", "expected "},
    {25, "remainder-sign", "fmod", "/small", kWrong},
    {25, "floor-division", "div_trunc", "/small", kWrong},
    {26, "index-unchecked", "embedding", "/bad-index", "OPDOCK_OUT_OF_RANGE, but it succeeded"},
    {26, "index-wraps", "embedding", "/bad-index", "the index -1:"},
    {26, "index-narrowed", "embedding", "/bad-index", "the index 4294967296:"},
    {26, "index-code", "embedding", "/bad-index", "not with: aten::embedding"},
    {27, "lost-updates", "scatter_add", "/edge-k", kWrong},
    {28, "last-tie", kPool, "/ties", "in result 2, "},
    {29, "attribute", "gelu", "/1.2/sweep", kWrong},
    {30, "write-first", "relu", "/inplace-dense", kWrong},
    {31, "scratch", "relu", "/negative", "changed its input self, at offset 0 "},
    {32, "coarse-key", "addmm", "/neighbours", "after a right call, with other attributes"},
    {33, "stale-weights", "addmm", "/changed", "with new elements in the same tensors"},
    {33, "storage-key", "addmm", "/constant-mat2", "with constants from elsewhere in the same"},
    {34, "wrong-stream", "exp", "/side-stream", "behind slow work on a side stream", SIM_PLUGIN},
    {35, "shared-scratch", "_softmax", "/threads", "with two threads", REFERENCE_PLUGIN},
    {35, "flaky", "_softmax", "/repeated", "but got 2"},
    {0, "unwritten", "native_layer_norm", "/small", "in result 3, "},
    {0, "refuses", "relu", "/small", "the call failed: aten::relu: not today"},
    {0, "open-at-zero", "relu", "/gradient", "in the gradient of self, "},
    {0, "backward-refuses", "relu", "/gradient",
     "backward failed: the gradient of aten::relu: no training"},
};

class Faults : public testing::TestWithParam<Planted> {};

TEST_P(Faults, AreCaughtByTheirProbe) {
  const Planted& planted = GetParam();
  BackendConfig backend{.plugin = FAULTY_PLUGIN, .options = {{"fault", planted.fault}}};
  if (planted.wraps != nullptr) {
    backend.options["wraps"] = planted.wraps;
    backend.options["op"] = require_operators(planted.op).front()->name();
  }
  const Report report =
      run({.backends = {backend}}, {.plugin = FAULTY_PLUGIN, .ops = {planted.op}});
  EXPECT_FALSE(report.ok());
  ASSERT_EQ(report.operators.size(), 1);
  EXPECT_THAT(report.operators[0].failures,
              Contains(AllOf(Field(&Failure::case_id, HasSubstr(planted.probe)),
                             Field(&Failure::cause, HasSubstr(planted.cause)))))
      << to_text(report);
}

INSTANTIATE_TEST_SUITE_P(Planted, Faults, testing::ValuesIn(kPlanted), [](const auto& test) {
  std::string name = std::to_string(test.param.number) + "_" + test.param.fault;
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(Planted, CoverEachOfThe35Kinds) {
  for (int number = 1; number <= 35; ++number) {
    EXPECT_THAT(kPlanted, Contains(Field(&Planted::number, number)));
  }
}

TEST(SoundKernels, Pass) {
  const Report report = run_faulty("", {});
  EXPECT_TRUE(report.ok()) << to_text(report);
  const auto is_tested = [](const OperatorReport& op) { return op.total().native > 0; };
  EXPECT_EQ(std::ranges::count_if(report.operators, is_tested), 17);
}

}  // namespace
}  // namespace opdock::conformance
