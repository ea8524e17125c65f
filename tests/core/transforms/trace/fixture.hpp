#pragma once

#include <support/tensors.hpp>

namespace opdock::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

inline constexpr TraceKind kKinds[] = {TraceKind::kReal, TraceKind::kFake, TraceKind::kSymbolic};

class Trace : public testing::Test {
  const UseBackends reference_{backends("reference")};
};

class EachKind : public Trace, public testing::WithParamInterface<TraceKind> {
 protected:
  static bool is_real() { return GetParam() == TraceKind::kReal; }

  template <class Function>
  static ir::Interpreter traced(const Function& function, TensorList inputs) {
    return ir::Interpreter(trace(function, inputs, {.kind = GetParam()}));
  }
};

inline std::string kind_name(const testing::TestParamInfo<TraceKind>& info) {
  return std::array{"Real", "Fake", "Symbolic"}[info.index];
}

/// The operators of the nodes, with no namespace.
inline std::vector<std::string> calls(const ir::Graph& graph) {
  std::vector<std::string> names;
  for (const ir::Node& node : graph.nodes()) {
    names.emplace_back(node.op->name().substr(node.op->name().find("::") + 2));
  }
  return names;
}

inline void expect_close(TensorList got, TensorList wanted) {
  ASSERT_EQ(got.size(), wanted.size());
  for (size_t i = 0; i < got.size(); ++i) {
    EXPECT_EQ(describe(got[i]), describe(wanted[i])) << "output " << i;
    EXPECT_THAT(elements(got[i]),
                testing::Pointwise(testing::DoubleNear(1e-4), elements(wanted[i])))
        << "output " << i;
  }
}

}  // namespace opdock::test
