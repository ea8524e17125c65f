// What a run counts, chooses and prints.
#include <gmock/gmock.h>
#include <support/error_of.hpp>
#include <support/scratch_folder.hpp>

#include "faulty_run.hpp"

namespace opdock::conformance {
namespace {

using test::error_of;
using testing::HasSubstr;

std::vector<std::string> failed_cases(const Report& report) {
  std::vector<std::string> lines;
  for (const OperatorReport& op : report.operators) {
    for (const Failure& failure : op.failures) lines.push_back(failure.case_id + failure.cause);
  }
  return lines;
}

TEST(Counts, AMissingKernelIsUnsupportedAndTestsNothing) {
  const Report report = run_faulty("", {.ops = {"exp"}});
  EXPECT_EQ(report.total().passed(), 0);
  EXPECT_EQ(report.total().failed, 0);
  EXPECT_GT(report.total().unsupported, 100);
  EXPECT_FALSE(report.ok());
  EXPECT_THAT(to_text(report), HasSubstr("No kernel of the plugin was tested, so the run fails."));
}

TEST(Counts, AMissingDTypeIsUnsupported) {
  const Report report = run_faulty("", {.ops = {"tanh"}});
  EXPECT_TRUE(report.ok());
  EXPECT_EQ(report.operators[0].dtypes.at(kFloat32).unsupported, 0);
  EXPECT_EQ(report.operators[0].dtypes.at(kFloat64).passed(), 0);
  EXPECT_THAT(to_text(report), HasSubstr("lacks float16, bfloat16, float64"));
}

TEST(Counts, AFallbackIsNoPass) {
  // The kernel accepts only sums of everything.
  const Report declined = run_faulty("", {.case_id = "aten::sum.dim_IntList/bfloat16/4.1/mixed"});
  EXPECT_EQ(declined.total().unsupported, 1);
  EXPECT_FALSE(declined.ok());
  EXPECT_TRUE(run_faulty("", {.case_id = "aten::sum.dim_IntList/bfloat16/4.3/mixed"}).ok());
}

TEST(Counts, AGradientPassesOnlyIfBackwardNeedsNoFallback) {
  // The plugin has threshold_backward, and no tanh_backward.
  const Report report = run_faulty("", {.ops = {"relu", "tanh"}});
  EXPECT_EQ(report.operators[0].gradients.passed(), 3);
  EXPECT_EQ(report.operators[1].gradients.passed(), 0);
  EXPECT_GE(report.operators[1].gradients.unsupported, 3);
  EXPECT_THAT(to_text(report), HasSubstr("of these, gradients: 3 native, "));
}

TEST(Counts, AFaultInBackwardFailsOnlyGradients) {
  const Report report = run_faulty("open-at-zero", {.ops = {"relu"}});
  EXPECT_EQ(report.total().failed, 3);
  EXPECT_EQ(report.gradients().failed, 3);
  EXPECT_THAT(to_text(report), HasSubstr("fails only in gradients"));
}

TEST(Counts, AnExpansionIsNoPassOfTheOverride) {
  // It expands to native_layer_norm, which the plugin serves with no fallback.
  const Tally declined = run_faulty("declines", {.ops = {"layer_norm"}}).total();
  EXPECT_EQ(declined.native, 0);
  EXPECT_GT(declined.decomposed, 0);
  EXPECT_GT(run_faulty("", {.ops = {"layer_norm"}}).total().native, 50);
}

TEST(Counts, ABrokenCopyFailsOnlyItself) {
  // The softmax kernel takes only contiguous tensors, so the core copies others for it.
  EXPECT_TRUE(run_faulty("broken-copy", {.ops = {"_softmax"}}).ok());
  EXPECT_FALSE(run_faulty("broken-copy", {.ops = {"copy"}}).ok());
}

TEST(Counts, IgnoreTheConfigsPinsAndPolicy) {
  const Config config{.backends = {{.plugin = "reference"}},
                      .fallback = FallbackPolicy::kError,
                      .pins = {{.pattern = "relu", .plugin = "reference"}}};
  const Options options{.ops = {"relu", "sum.dim_IntList"}};
  const Report report = run_faulty("nan-lost", options, config);
  EXPECT_GT(report.total().failed, 0);
  EXPECT_EQ(to_json(report), to_json(run_faulty("nan-lost", options)));
}

TEST(Choice, ShardsHoldEachCaseOnce) {
  const Report whole = run_faulty("lost-digits", {.ops = {"tanh"}});
  std::vector<std::string> failed;
  Tally total;
  for (const char* shard : {"1/3", "2/3", "3/3"}) {
    const Report part = run_faulty("lost-digits", {.ops = {"tanh"}, .shard = Shard::parse(shard)});
    EXPECT_GT(part.total().failed, 0);
    total += part.total();
    for (const std::string& line : failed_cases(part)) failed.push_back(line);
  }
  EXPECT_THAT(failed, testing::UnorderedElementsAreArray(failed_cases(whole)));
  EXPECT_EQ(total.unsupported, whole.total().unsupported);
}

TEST(Choice, ACaseAloneFailsAsItDidInItsRun) {
  const Report whole = run_faulty("lost-digits", {.ops = {"relu", "tanh"}, .seed = 5});
  const Failure& failure = whole.operators[1].failures.back();
  const Report alone = run_faulty("lost-digits", {.seed = 5, .case_id = failure.case_id});
  EXPECT_THAT(failed_cases(alone), testing::ElementsAre(failure.case_id + failure.cause));
  EXPECT_NE(failed_cases(run_faulty("lost-digits", {.seed = 6, .case_id = failure.case_id})),
            failed_cases(alone));
}

TEST(Choice, AVariantStandsForItsOperator) {
  EXPECT_EQ(run_faulty("", {.ops = {"relu_"}}).operators.at(0).name, "aten::relu");
}

TEST(Choice, AnOperatorWithNoKernelLeadsToOneThatHasOne) {
  for (const auto& [op, advice] : std::map<std::string, std::string>{
           {"softmax", "try --op aten::_softmax"},
           {"conv2d", "try --op aten::convolution"},
           {"batch_norm", "_functional --op aten::_native_batch_norm_legit_no_training"},
           {"add_.Scalar", "try --op aten::add.Tensor"},
           {"ge", "docs/operators.md lists those with kernels"},
           {"permute", "a view never reaches a plugin, so leave it out"}}) {
    EXPECT_THAT(error_of([&] { run_faulty("", {.ops = {op}}); }), testing::EndsWith(advice));
  }
}

TEST(Choice, OptionsAreFoundHoweverThePluginIsNamed) {
  const test::ScratchFolder folder;
  const std::string manifest = folder.write(
      "faulty.plugin.yaml", "{name: faulty, library: '" FAULTY_PLUGIN "', abi: {min: 1, max: 99}}");
  const auto failures = [](Config config, const std::string& listed, const std::string& named) {
    config.backends = {{"absent.yaml"}, {.plugin = listed, .options = {{"fault", "refuses"}}}};
    return run(config, {.plugin = named, .case_id = "aten::relu/float32/1/small"}).total().failed;
  };
  const std::string spellings[] = {"faulty", manifest, FAULTY_PLUGIN};
  for (const std::string& listed : spellings) {
    for (const std::string& named : spellings) {
      EXPECT_EQ(failures({.plugin_paths = {folder.path()}}, listed, named), 1)
          << listed << " as " << named;
    }
  }
  EXPECT_EQ(failures({}, FAULTY_PLUGIN, "Faulty"), 1);
}

TEST(Choice, BadOptionsNameTheFix) {
  EXPECT_THAT(error_of([] { run_faulty("", {.ops = {"rellu"}}); }), HasSubstr("mean \"relu\"?"));
  EXPECT_THAT(error_of([] { run_faulty("", {.case_id = "aten::relu/float32/1/no"}); }),
              HasSubstr("there is no case \"aten::relu/float32/1/no\""));
  EXPECT_THAT(error_of([] { run({}, {.plugin = "referenze"}); }), HasSubstr("\"reference\"?"));
  for (const char* shard : {"0/2", "3/2", "1/0", "1", "a/b", "1/2/3", "-1/2", "/"}) {
    EXPECT_THAT(error_of([&] { Shard::parse(shard); }), HasSubstr("write I/N")) << shard;
  }
}

// The numbers hold on every machine.
TEST(Text, ShowsTheCallTheValuesAndTheCommand) {
  const test::ScratchFolder folder;
  const std::string file = folder.write(
      "my config.yaml", "backends: [{name: '" FAULTY_PLUGIN "', options: {fault: nan-lost}}]");
  const Report report =
      run(Config::from_file(file),
          {.plugin = FAULTY_PLUGIN, .seed = 3, .case_id = "aten::relu/float32/1/lone-first-self"});
  const std::string text = to_text(report);
  EXPECT_THAT(text,
              testing::StartsWith("FAILED aten::relu/float32/1/lone-first-self\n"
                                  "  1 of 1184 elements are wrong; at [0, 0, 0, 0], expected nan "
                                  "but got 0, for self = nan\n"
                                  "  aten::relu.out with\n"
                                  "    self: float32[4, 2, 37, 4] {nan, -1.0089612, -1.378413, "));
  EXPECT_THAT(text, HasSubstr(" --config '" + file +
                              "' --seed 3 --case aten::relu/float32/1/lone-first-self\n"));
  EXPECT_THAT(text, HasSubstr("faulty, seed 3: 0 native, 0 decomposed, 0 unsupported, 1 failed"));
}

TEST(Text, FoldsOperatorsWithNoKernelButNotThoseThatDecline) {
  EXPECT_THAT(to_text(run_faulty("declines", {.ops = {"exp", "log", "layer_norm"}})),
              testing::AllOf(HasSubstr("\naten::layer_norm "), testing::Not(HasSubstr("aten::exp")),
                             HasSubstr("\nno kernel for 2 operators")));
}

TEST(Text, SaysWhenTheReferenceJudgesItself) {
  const Report report = run({}, {.plugin = "reference", .ops = {"relu"}});
  EXPECT_THAT(to_text(report), HasSubstr("The reference was compared with itself"));
  EXPECT_THAT(to_json(report), HasSubstr("\"plugin_is_oracle\": true"));
}

}  // namespace
}  // namespace opdock::conformance
