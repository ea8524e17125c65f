// The schemas' cases, as the kit draws them.
#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "judge/oracle.hpp"
#include "run/inputs.hpp"

namespace opdock::conformance {
namespace {

TEST(Cases, EveryOperatorWithAKernelHasSome) {
  for (const Operator* op : all_operators()) {
    if (op->schema().dtypes.empty()) continue;
    const auto subject = std::ranges::find(subjects(), op->name(), &Subject::name);
    ASSERT_NE(subject, subjects().end()) << op->name();
    DTypeSet covered;
    for (const WrittenCase& written : subject->cases) covered = covered | written.dtypes;
    EXPECT_EQ(covered, op->schema().dtypes) << op->name() << " needs `cases` for every dtype";
  }
}

TEST(Cases, EachWrittenOnePassesItsShapeRuleInEachDType) {
  const Router& reference = Router::get({.backends = {{.plugin = "reference"}}});
  Random random(0);
  for (const Subject& subject : subjects()) {
    for_each_case(subject, [&](const Case& of) {
      const bool leads = of.written.large ? of.probe.name == "repeated" && of.rarity == 1
                                          : of.probe.name == "small";
      if (!leads) return;
      bool valid = false;
      for (int draw = 0; draw < 8 && !valid; ++draw) {
        const Inputs inputs(of, draw_recipe(of, random), Arrangement::kDense, random);
        const std::optional<Expected> expected =
            expect(reference, subject, inputs.call(), of.dtype);
        valid = expected && !expected->results.empty();
      }
      EXPECT_TRUE(valid) << of.id;
    });
  }
}

TEST(Cases, HaveIdsOfTheirOwn) {
  std::set<std::string> ids;
  for (const Subject& subject : subjects()) {
    for_each_case(subject, [&](const Case& of) { EXPECT_TRUE(ids.insert(of.id).second) << of.id; });
  }
}

}  // namespace
}  // namespace opdock::conformance
