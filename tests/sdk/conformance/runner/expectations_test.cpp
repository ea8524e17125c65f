// A vendor's file of expected failures.
#include <support/error_of.hpp>
#include <support/scratch_folder.hpp>

#include "unruly_run.hpp"

namespace opdock::conformance {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Expectations : public testing::Test {
 protected:
  Report run_with_file(const std::string& habit, const std::string& text, Options options = {}) {
    options.expected_failures = folder_.write("known.yaml", text);
    return run_unruly(habit, options);
  }

  Report run_with(const std::string& habit, const std::string& entry, const Options& options = {}) {
    return run_with_file(habit, "format: 1\nfailures: [{" + entry + ", reason: erratum 7}]",
                         options);
  }

  test::ScratchFolder folder_;
};

TEST_F(Expectations, AListedFailureIsNeitherFailedNorPassed) {
  const Report report = run_with("crash", "cases: relu/float32/*/length1025-*");
  EXPECT_TRUE(report.ok()) << to_text(report);
  EXPECT_EQ(report.total().expected, 1);
  EXPECT_EQ(report.total().native, run_unruly("").total().native - 1);
  EXPECT_THAT(to_text(report), HasSubstr("(1 failed): erratum 7"));
}

TEST_F(Expectations, AnUnexpectedPassFails) {
  const Report report = run_with("", "cases: relu/float32/*/length1025-*", {.shrink = true});
  EXPECT_FALSE(report.ok());
  EXPECT_THAT(only_failure(report).cause,
              AllOf(HasSubstr("an unexpected pass"), HasSubstr("known.yaml:2:")));
}

TEST_F(Expectations, SomeMustFailOnlyWhereAllOfTheirCasesRun) {
  const std::string entry = "cases: relu, expect: some";
  EXPECT_TRUE(run_with("crash", entry).ok());
  EXPECT_THAT(run_with("", entry).problems, ElementsAre(HasSubstr("and none did")));
  EXPECT_TRUE(run_with("", entry, {.ops = {"neg"}}).ok());
  EXPECT_TRUE(run_with("", "cases: '*/float32', expect: some").ok());
  int64_t expected = 0;
  for (const char* shard : {"1/2", "2/2"}) {
    const Report part = run_with("crash", entry, {.shard = Shard::parse(shard)});
    EXPECT_TRUE(part.ok());
    expected += part.total().expected;
  }
  EXPECT_EQ(expected, 1);
}

TEST_F(Expectations, AFlakyCaseMayDoEither) {
  EXPECT_TRUE(run_with("crash", "cases: relu, expect: flaky").ok());
  EXPECT_TRUE(run_with("", "cases: relu, expect: flaky").ok());
}

TEST_F(Expectations, ASkippedCaseNeverRunsAndTestsNothing) {
  const Report report = run_with("hang", "cases: '*/length1025-A', expect: skip");
  EXPECT_TRUE(report.ok());
  EXPECT_GT(report.total().skipped, 0);
  EXPECT_FALSE(run_with("", "cases: '*', expect: skip").ok());
}

TEST_F(Expectations, TakeAByteOrderMarkAnyLineEndAndAnyLetterCase) {
  const Report report = run_with_file("crash",
                                      "\xEF\xBB\xBF"
                                      "Format: 1\r\nFAILURES:\r\n"
                                      "  - Cases: [neg, ATEN::ReLU/Float32/1/length1025-a/]\r\n"
                                      "    Expect: All\r\n    Reason: >\r\n      a\r\n      b\r\n");
  EXPECT_TRUE(report.ok()) << to_text(report);
  EXPECT_EQ(report.expectations.at(1).reason, "a b");
  EXPECT_THAT(to_text(report), HasSubstr("expected to fail, but no case of this run: neg\n"));
  EXPECT_TRUE(run_with_file("", "format: 1\nfailures:\n").ok());
}

TEST_F(Expectations, AMistakeIsRefusedWithItsPlace) {
  for (const auto& [text, message] : std::map<std::string, std::string>{
           {"", "start the file with \"format: 1\""},
           {"format: 2\nnovelty: 1", "known.yaml:1:9: the format is 2"},
           {"format: 1\nfailure: []", "did you mean \"failures\"?"},
           {"format: 1\nfailures: [{cases: relu}]", "reason is missing"},
           {"format: 1\nfailures: [{reason: x}]", "cases is missing"},
           {"format: 1\nfailures: [{cases: */float16}]", "put quotes around"},
           {"format: 1\nfailures: [{cases: a, reason: x, expect: flakey}]", "mean \"flaky\"?"}}) {
    EXPECT_THAT(test::error_of([&] { run_with_file("", text); }), HasSubstr(message));
  }
}

}  // namespace
}  // namespace opdock::conformance
