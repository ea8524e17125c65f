// Crashes, hangs and state, and what running a failure again makes of it.
#include <support/error_of.hpp>

#include "unruly_run.hpp"

namespace opdock::conformance {
namespace {

using test::error_of;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Workers, GiveTheResultsOfOneProcess) {
  Options options{.plugin = UNRULY_PLUGIN, .ops = {"relu", "neg", "exp"}, .jobs = 3};
  const Report report = run_unruly("loses-nan", options);
  EXPECT_GT(report.total().failed, 0);
  const Config config{.backends = {{.plugin = UNRULY_PLUGIN, .options = {{"habit", "loses-nan"}}}}};
  EXPECT_EQ(to_json(report), to_json(run(config, options)));
}

TEST(Workers, ACrashOrAnExitIsOneFailedCase) {
  const int64_t sound = run_unruly("").total().native;
  for (const auto& [habit, cause] :
       std::map<std::string, std::string>{{"crash", "crashed with signal 11"},
                                          {"exit", "exited with status 0"},
                                          {"_exit", "exited with status 3"}}) {
    const Report report = run_unruly(habit);
    EXPECT_EQ(only_failure(report).case_id, kLongCase);
    EXPECT_THAT(only_failure(report).cause, HasSubstr(cause));
    EXPECT_EQ(report.total().native, sound - 1);
  }
}

TEST(Workers, ACrashComesWithItsCallAndLastOutput) {
  const Failure failure = only_failure(run_unruly("crash", {.shrink = true}));
  EXPECT_EQ(failure.output, "last words");
  EXPECT_THAT(failure.arguments, Contains(StartsWith("self: float32[1025]")));
}

TEST(Workers, AHangIsOneFailedCase) {
  const Report report = run_unruly("hang", {.timeout = 3});
  EXPECT_EQ(only_failure(report).case_id, kLongCase);
  EXPECT_EQ(only_failure(report).cause, "the process gave no answer in 3 s");
  EXPECT_EQ(report.total().native, run_unruly("").total().native - 1);
}

TEST(Workers, GiveUpAnOperatorThatAlwaysCrashes) {
  const Report report = run_unruly("always-crash", {.ops = {"relu", "neg"}});
  EXPECT_EQ(report.total().failed, 50);
  EXPECT_GT(report.total().skipped, 0);
  EXPECT_GT(report.operators[0].total().native, 0);
  EXPECT_THAT(report.problems, ElementsAre("The rest of aten::relu was skipped after 50 crashes."));
}

TEST(Workers, GiveUpAnOperatorThatAlwaysHangs) {
  const Report report = run_unruly("always-hang", {.timeout = 1});
  EXPECT_EQ(report.total().failed, 3);
  EXPECT_THAT(report.problems, ElementsAre("The rest of aten::relu was skipped after 3 hangs."));
}

TEST(Workers, ReportAPluginThatDiesAsItLoadsOrCloses) {
  EXPECT_EQ(only_failure(run_unruly("crash-in-open")).case_id, "process/load");
  EXPECT_THAT(only_failure(run_unruly("hang-in-open", {.timeout = 0.1})).cause,
              HasSubstr("no answer"));
  const Report closed = run_unruly("crash-in-close");
  EXPECT_EQ(only_failure(closed).case_id, "process/exit");
  EXPECT_GT(closed.total().native, 0);
}

TEST(Workers, PassOnErrorsInTheOptions) {
  EXPECT_THAT(error_of([] { run_unruly("", {.ops = {"rellu"}}); }), HasSubstr("mean \"relu\"?"));
  EXPECT_THAT(error_of([] { run({}, {.plugin = "reference", .worker = {"/nonexistent"}}); }),
              HasSubstr("cannot start the worker /nonexistent"));
}

TEST(Workers, ReportProgressAndOutput) {
  std::string output;
  std::vector<int64_t> last;
  const Report report =
      run_unruly("chatter", {},
                 {.progress = [&](int64_t done, int64_t total,
                                  int64_t failed) { last = {total - done, failed}; },
                  .output = [&](std::string_view text) { output += text; }});
  EXPECT_TRUE(report.ok());
  EXPECT_THAT(last, ElementsAre(0, 0));
  EXPECT_THAT(output, StartsWith("chatter\nchatter\n"));
}

TEST(State, ABrokenProcessFailsOnlyTheCaseThatBrokeIt) {
  EXPECT_EQ(only_failure(run_unruly("breaks")).case_id, kLongCase);
}

TEST(State, TheEarlierCaseThatAFailureNeedsIsFound) {
  const std::string earlier = "aten::relu/float32/1/length63-A";
  const Failure failure = only_failure(run_unruly("remembers", {.shrink = true}));
  EXPECT_THAT(failure.command, EndsWith("--after " + earlier + " --case " + kLongCase));
  EXPECT_TRUE(run_unruly("remembers", {.case_id = kLongCase}).ok());
  EXPECT_EQ(only_failure(run_unruly("remembers", {.case_id = kLongCase, .after = {earlier}})).cause,
            failure.cause);
}

TEST(State, AFailureThatNeedsManyCasesIsRepeatedByItsOperator) {
  const Failure failure = only_failure(run_unruly("leaks", {.shrink = true}));
  EXPECT_THAT(failure.note, StartsWith("it passes alone, and fails after "));
  EXPECT_THAT(failure.command, EndsWith("--seed 0 --op aten::relu --jobs 1"));
}

TEST(Shrinking, EndsAtTheSmallestSizeThatFails) {
  for (const char* habit : {"wrong-past-16", "crash-past-16"}) {
    const Failure failure = only_failure(run_unruly(habit, {.case_id = kLongCase, .shrink = true}));
    EXPECT_EQ(failure.note, "shrunk from A=1025");
    EXPECT_THAT(failure.command, EndsWith(" --sizes A=17"));
    EXPECT_THAT(failure.unshrunk_command, EndsWith(kLongCase));
    const Failure again = only_failure(run_unruly(habit, {.case_id = kLongCase, .sizes = "A=17"}));
    EXPECT_EQ(again.cause, failure.cause);
    EXPECT_EQ(again.arguments, failure.arguments);
    EXPECT_TRUE(run_unruly(habit, {.case_id = kLongCase, .sizes = "A=16"}).ok());
  }
}

TEST(Shrinking, DropsDimensionsAndKeepsTheValueThatMatters) {
  const Failure failure = only_failure(
      run_unruly("loses-nan", {.case_id = "aten::relu/float32/1/lone-last-self", .shrink = true}));
  EXPECT_THAT(failure.cause, StartsWith("1 of 1 elements"));
  EXPECT_THAT(failure.cause, HasSubstr("expected nan but got 0"));
}

TEST(Shrinking, BadSizesNameTheFix) {
  const auto error_for = [](const std::string& id, const std::string& sizes) {
    return error_of([&] { run_unruly("", {.case_id = id, .sizes = sizes}); });
  };
  for (const char* sizes : {"17", "A=x", "A=1x", "A=1,", "A=1.5", "A=99999999999999999999"}) {
    EXPECT_THAT(error_for(kLongCase, sizes), HasSubstr("write them as in")) << sizes;
  }
  EXPECT_THAT(error_for(kLongCase, "A=-1"), HasSubstr("A takes numbers from 0"));
  for (const char* sizes : {"B=1", "A=1,A=2"}) {
    EXPECT_THAT(error_for(kLongCase, sizes), EndsWith("once: A"));
  }
  EXPECT_THAT(error_for("", "A=1"), HasSubstr("name it with --case"));
}

}  // namespace
}  // namespace opdock::conformance
