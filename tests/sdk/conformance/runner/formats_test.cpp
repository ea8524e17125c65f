// JSON, JUnit and HTML.
#include <nlohmann/json.hpp>

#include "unruly_run.hpp"

namespace opdock::conformance {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// With `text` in each place where a plugin or a user has a say.
Report sample(const std::string& text) {
  const Failure failure{text, text, text, {text}, text, text, text, text, "float32"};
  return {
      .plugin = text,
      .seed = 7,
      .operators = {{.name = text,
                     .dtypes = {{kFloat16, {.unsupported = 4}},
                                {kFloat32, {.native = 2, .unsupported = 3, .failed = 1}},
                                {kFloat64, {.decomposed = 5}}},
                     .failures = {failure},
                     .gradients = {.native = 6, .unsupported = 1}},
                    {.name = text, .dtypes = {{kBool, {.unsupported = 1}}}, .has_kernel = false}},
      .suites = {{.name = text, .checks = {.expected = 1}}},
      .device = {text, text, {text}},
      .expectations = {{text, Expectation::Kind::kAll, text, text, 1}},
      .untestable = {{text, text}},
      .problems = {text}};
}

TEST(Json, HoldsCountsAndFailures) {
  const json report = json::parse(to_json(sample("bad \xFF")));
  EXPECT_EQ(report["ok"], false);
  EXPECT_EQ(report["passed"], 13);
  EXPECT_EQ(report["expected"], 1);
  EXPECT_EQ(report["operators"][0]["dtypes"]["float32"],
            json::parse(R"({"passed": 2, "native": 2, "decomposed": 0, "unsupported": 3,
                            "failed": 1, "expected": 0, "skipped": 0})"));
  EXPECT_EQ(report["operators"][0]["failures"][0]["cause"], "bad \uFFFD");
  EXPECT_EQ(report["expected_failures"][0]["failed"], 1);
}

TEST(Junit, HasATestForEachDTypeAndEachProblem) {
  EXPECT_THAT(to_junit(sample("x")),
              AllOf(HasSubstr(R"(tests="8" failures="2" errors="0" skipped="4")"),
                    HasSubstr("name=\"float16\">\n      <skipped "),
                    HasSubstr("name=\"float32\">\n      <failure "), HasSubstr("repeat: x"),
                    HasSubstr("name=\"float64\">\n      <system-out>0 native, 5 decomposed")));
}

TEST(Html, MapsOperatorsToDTypesAndLinksFailures) {
  EXPECT_THAT(
      to_html(sample("x")),
      AllOf(HasSubstr("<th scope=\"col\">float64</th>"), HasSubstr(">◇ 5</td>"),
            HasSubstr(">✓ 6/7</td>"), HasSubstr("<a href=\"#failures-0\">✗ 1</a>"),
            HasSubstr("<h3 id=\"failures-0\">x, float32"), HasSubstr("<details open>"),
            HasSubstr("Its limits: x."), Not(HasSubstr("http:")), Not(HasSubstr("https:"))));
}

TEST(Markup, KeepsTextAsText) {
  const Report report = sample("<i>\"&\x1b\xFF\uFFFF{{ run }}");
  for (const std::string& markup : {to_html(report), to_junit(report)}) {
    EXPECT_THAT(markup,
                AllOf(HasSubstr("&lt;i&gt;&quot;&amp;\\x1b\uFFFD\uFFFD{{ run }}"),
                      Not(HasSubstr("<i>")), Not(HasSubstr("\x1b")), Not(HasSubstr("\xFF"))));
  }
}

TEST(Markup, ShowsARunWithNoOperators) {
  const Report report = run_unruly("crash-in-open");
  EXPECT_THAT(to_html(report), HasSubstr("<code>process/load</code>"));
  EXPECT_THAT(to_junit(report), HasSubstr("FAILED process/load"));
}

}  // namespace
}  // namespace opdock::conformance
