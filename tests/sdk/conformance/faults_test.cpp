#include <gmock/gmock.h>

#include <algorithm>

#include "faulty_run.hpp"

namespace opdock::conformance {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;

struct Planted {
  const char* fault;
  const char* op;
  const char* probe;  ///< one that must fail
  const char* cause;

  friend std::ostream& operator<<(std::ostream& stream, const Planted& planted) {
    return stream << planted.fault;
  }
};

constexpr const char* kWrong = "elements are wrong";
constexpr const char* kPool = "max_pool2d_with_indices";

constexpr Planted kPlanted[] = {
    {"input-strides", "relu", "/transposed-self", kWrong},
    {"output-strides", "relu", "/out-stepped", "wrote outside its output, at offset 1 "},
    {"offset", "relu", "/offset-self", kWrong},
    {"channels-last", kPool, "/channels-last-self", kWrong},
    {"stride-zero", "relu", "/expanded-self", kWrong},
    {"alignment", "relu", "/sliced-self", kWrong},
    {"tail", "relu", "/length17-A", "1 of 17 elements are wrong; at [16]"},
    {"overrun", "relu", "/length17-A", "wrote outside its output, at offset 17 "},
    {"rank-0", "relu", "/least", "1 of 1 elements are wrong"},
    {"empty-sum", "addmm", "/zero-k", kWrong},
    {"unwritten", "native_layer_norm", "/small", "in result 3, "},
    {"rank-limit", "relu", "/rank5-A", kWrong},
    {"16-bit-size", "relu", "/long-A", kWrong},
    {"32-bit-offset", "relu", "/far-self", kWrong},
    {"nan-lost", "relu", "/lone-last-self", "expected nan but got 0"},
    {"max-nan", kPool, "/infinite", "expected nan"},
    {"max-zero", kPool, "/negative", "but got 0"},
    {"masked-row", "scaled_dot_product_attention", "/3.1/", "expected 0 within"},
    {"masked-softmax", "_softmax", "/masked", "expected nan but got 0"},
    {"no-shift", "_softmax", "/shifted", kWrong},
    {"overflow", "tanh", "/special", "nan"},
    {"lost-digits", "tanh", "/tiny", "but got 0"},
    {"beta-zero", "addmm", "/1.2/lone-first-self", "nan"},
    {"accumulator", "sum.dim_IntList", "/wide-", kWrong},
    {"variance", "layer_norm", "/shifted", kWrong},
    {"tf32", "addmm", "/small", kWrong},
    {"through-float", "mul.Tensor", "/special", kWrong},
    {"narrowed", "mul.Tensor", "/number-other", kWrong},
    {"ties-up", "copy", "/special", "expected "},
    {"index-unchecked", "embedding", "/bad-index", "OPDOCK_OUT_OF_RANGE, but it succeeded"},
    {"index-wraps", "embedding", "/bad-index", "the index -1:"},
    {"index-narrowed", "embedding", "/bad-index", "the index 4294967296:"},
    {"index-code", "embedding", "/bad-index", "not with: aten::embedding"},
    {"last-tie", kPool, "/ties", "in result 2, "},
    {"attribute", "gelu", "/1.2/sweep", kWrong},
    {"write-first", "relu", "/inplace-dense", kWrong},
    {"scratch", "relu", "/negative", "changed its input self, at offset 0 "},
    {"coarse-key", "addmm", "/neighbours", "after a right call, with other attributes"},
    {"stale-weights", "addmm", "/changed", "with new elements in the same tensors"},
    {"storage-key", "addmm", "/constant-mat2", "with constants from elsewhere in the same"},
    {"flaky", "_softmax", "/repeated", "but got 2"},
    {"refuses", "relu", "/small", "the call failed: aten::relu: not today"},
    {"open-at-zero", "relu", "/gradient", "in the gradient of self, "},
    {"backward-refuses", "relu", "/gradient",
     "backward failed: the gradient of aten::relu: no training"},
};

class Faults : public testing::TestWithParam<Planted> {};

TEST_P(Faults, AreCaughtByTheirProbe) {
  const Planted& planted = GetParam();
  const Report report = run_faulty(planted.fault, {.ops = {planted.op}});
  EXPECT_FALSE(report.ok());
  ASSERT_EQ(report.operators.size(), 1);
  EXPECT_THAT(report.operators[0].failures,
              Contains(AllOf(Field(&Failure::case_id, HasSubstr(planted.probe)),
                             Field(&Failure::cause, HasSubstr(planted.cause)))))
      << to_text(report);
}

INSTANTIATE_TEST_SUITE_P(Planted, Faults, testing::ValuesIn(kPlanted), [](const auto& test) {
  std::string name = test.param.fault;
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(SoundKernels, Pass) {
  const Report report = run_faulty("", {});
  EXPECT_TRUE(report.ok()) << to_text(report);
  const auto is_tested = [](const OperatorReport& op) { return op.total().passed() > 0; };
  EXPECT_EQ(std::ranges::count_if(report.operators, is_tested), 14);
}

}  // namespace
}  // namespace opdock::conformance
