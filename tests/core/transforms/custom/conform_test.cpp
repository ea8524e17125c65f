// The conformance kit judges a plugin's own operators by their decompositions.
#include <opdock/conformance.hpp>

#include "fixture.hpp"

namespace opdock::test {
namespace {

conformance::Report conform(const char* op, const char* wrong = "0") {
  return conformance::run({.backends = {{.plugin = FUSED_PLUGIN, .options = {{"wrong", wrong}}}}},
                          {.plugin = FUSED_PLUGIN, .ops = {op}});
}

TEST(CustomConformance, SoundKernelsPass) {
  for (const char* op : {"fused::leaky", "fused::scale_shift", "fused::halves"}) {
    const conformance::Report report = conform(op);
    EXPECT_TRUE(report.ok()) << to_text(report);
    EXPECT_GT(report.total().native, 5) << op;
  }
}

TEST(CustomConformance, AWrongKernelFails) {
  const conformance::Report report = conform("fused::scale_shift", "1");
  EXPECT_GT(report.total().failed, 0);
  EXPECT_THAT(to_text(report), HasSubstr("--case fused::scale_shift/float32/1.1/"));
}

TEST(CustomConformance, ItSaysWhatItCannotTest) {
  const conformance::Report report = conform("fused::secret");
  EXPECT_FALSE(report.ok());
  EXPECT_THAT(to_text(report), HasSubstr("there is no oracle"));
  EXPECT_THAT(to_text(conform("fused::row_squares")), HasSubstr("its schema has no `cases`"));
}

}  // namespace
}  // namespace opdock::test
