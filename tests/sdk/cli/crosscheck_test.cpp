#include "cli_fixture.hpp"

namespace opdock::test {
namespace {

using testing::Contains;

class Crosscheck : public Cli {
 protected:
  Outcome with_fault(const std::string& fault, const std::string& model, Arguments flags) const {
    const std::string file =
        config("{backends: [{name: " ERRING_PLUGIN ", options: {fault: " + fault +
               "}}], fallback: allow}");
    flags.insert(flags.begin(), {"run", fixture(model + ".pt2"), "--config", file});
    return opdock(flags);
  }

  json first_of(const std::string& fault, const std::string& model, Arguments flags = {}) const {
    flags.insert(flags.end(), {"--crosscheck", "--json"});
    const Outcome outcome = with_fault(fault, model, flags);
    EXPECT_EQ(outcome.status, 1) << outcome.out << outcome.err;
    return json::parse(outcome.out).at("crosscheck").at("first");
  }

  /// Runs a command that a report gave, whose words have no spaces.
  Outcome repeat(const std::string& command) const {
    std::istringstream stream(command);
    Arguments words(std::istream_iterator<std::string>(stream), {});
    EXPECT_EQ(words.at(0), "opdock");
    words.erase(words.begin());
    for (std::string& word : words) std::erase(word, '\'');
    return opdock(words);
  }
};

TEST_F(Crosscheck, RaisesNoFalseAlarmAndChangesNothing) {
  const Arguments lineups = {
#ifdef WITH_ONEDNN
      "onednn",
#endif
      "sim", "{name: sim, options: {narrow: true, lazy: true, relaxed_division: true}}",
      ERRING_PLUGIN};
  for (const std::string& backend : lineups) {
    const std::string file = config("{backends: [" + backend + "], fallback: allow}");
    for (const std::string model : {"bert", "bert_core", "resnet18", "mobilenet_v3", "state"}) {
      SCOPED_TRACE(testing::Message() << model << " on " << backend);
      Arguments command = {"run", fixture(model + ".pt2"), "--config", file, "--json"};
      Arguments plain = command;
      plain.insert(plain.end(), {"--output", output_});
      command.insert(command.end(), {"--crosscheck", "--expect", output_, "--tolerance", "0"});
      const json without = json::parse(opdock(plain).out);
      const Outcome checked = opdock(command);
      ASSERT_EQ(checked.status, 0) << checked.out << checked.err;
      const json report = json::parse(checked.out);
      EXPECT_EQ(report["fallbacks"], without["fallbacks"]);
      EXPECT_GT(report["crosscheck"]["checked"], 0);
    }
  }
}

TEST_F(Crosscheck, NamesTheFirstWrongCallThoughTheOutputsMatch) {
  const Arguments files = {"--inputs", fixture("resnet18.in.safetensors"), "--expect",
                           fixture("resnet18.out.safetensors")};
  EXPECT_EQ(with_fault("third-call", "resnet18", files).status, 0);
  const json first = first_of("third-call", "resnet18", files);
  EXPECT_EQ(first["op"], "aten::relu");
  EXPECT_EQ(first["backend"], "erring");
  EXPECT_EQ(first["module"], "layer1.0.act2");

  const Outcome again = repeat(first["command"]);
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.out, AllOf(HasSubstr("DIFFERS: aten::relu on erring"),
                               HasSubstr("module    layer1.0.act2"),
                               HasSubstr(first["cause"].get<std::string>())));
}

TEST_F(Crosscheck, NamesTheKernelInsideADecomposition) {
  const json first = first_of("short-sum", "resnet18");
  EXPECT_EQ(first["op"], "aten::bmm");
  EXPECT_EQ(first["module"], "conv1");
  EXPECT_EQ(first["within"].at(0), "aten::convolution");
  EXPECT_EQ(repeat(first["conform_command"]).status, 1);
}

TEST_F(Crosscheck, FindsAChangedInput) {
  EXPECT_EQ(first_of("changes-input", "flatten")["cause"], "the kernel changed its input self");
}

TEST_F(Crosscheck, ChecksEveryRun) {
  EXPECT_EQ(with_fault("second-run", "resnet18", {"--crosscheck"}).status, 0);
  const std::string command = first_of("second-run", "resnet18", {"--repeat", "5"})["command"];
  EXPECT_THAT(command, HasSubstr("--repeat 2 "));
  EXPECT_EQ(repeat(command).status, 1);
}

TEST_F(Crosscheck, KeepsItsFindingWhenTheRunFailsLater) {
  EXPECT_EQ(first_of("wrong-then-error", "resnet18")["module"], "act1");
  EXPECT_EQ(with_fault("error", "resnet18", {"--crosscheck"}).status, 2);
}

TEST_F(Crosscheck, ChecksOnlyTheNodeThatIsNamed) {
  const Outcome other = with_fault("short-sum", "resnet18", {"--crosscheck", "--node", "relu_"});
  EXPECT_EQ(other.status, 0);
  EXPECT_THAT(other.out, HasSubstr("agrees: 1 call checked"));
  expect_refused(run("resnet18", {"--crosscheck", "--node", "linaer"}), "did you mean \"linear\"?");
  expect_refused(run("resnet18", {"--node", "linear"}), "--crosscheck");
  EXPECT_THAT(run("pair", {"--crosscheck"}).out, HasSubstr("nothing to check"));
}

TEST_F(Crosscheck, RunNamesAKernelThatCrashesOrExits) {
  for (const auto& [fault, verb] :
       {std::pair("crash", "crashed with SIGSEGV"), std::pair("exit", "called exit")}) {
    const Outcome outcome = with_fault(fault, "resnet18", {});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr(std::string("the kernel aten::relu of backend \"erring\" ") + verb),
                      HasSubstr("in module layer1.0.act1\n")));
  }
}

TEST_F(Crosscheck, RunAndPluginsShowDevicesWithTheirLimits) {
  const std::string file = config("backends: [{name: sim, options: {narrow: true, device: 1}}]");
  const json device =
      json::parse(opdock({"run", fixture("pair.pt2"), "--config", file, "--json"}).out)["device"];
  EXPECT_EQ(device["name"], "sim:1");
  EXPECT_THAT(device["limits"].get<Arguments>(), Contains("int64 stored as int32"));
  EXPECT_EQ(json::parse(opdock({"plugins", "--config", file, "--json"}).out)[0]["devices"][1],
            device);
}

}  // namespace
}  // namespace opdock::test
