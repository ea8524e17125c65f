#include "cli_fixture.hpp"

namespace opdock::test {
namespace {

TEST_F(Cli, ExplainsItself) {
  EXPECT_THAT(opdock({"--version"}).out,
              testing::EndsWith("(plugin ABI " + std::to_string(OPDOCK_ABI_VERSION) + ")\n"));
  for (const std::string command :
       {"run", "plugins", "ops", "conform", "explain", "bench", "new"}) {
    const Outcome help = opdock({command, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, HasSubstr("Example: opdock " + command));
    EXPECT_EQ(opdock({"help", command}).out, help.out);
  }
  EXPECT_THAT(opdock({"help"}).out, HasSubstr("Exit status"));
}

TEST_F(Cli, RefusesBadUsage) {
  expect_refused(opdock({}), "give a command; the choices are run, plugins, ops, conform");
  expect_refused(opdock({"plugin"}), "did you mean \"plugins\"?");
  expect_refused(opdock({"m.pt2", "--seed", "1"}), "did you mean \"opdock run m.pt2\"?");
  expect_refused(opdock({"conform", "reference", "--backend", "onednn"}), "leave out --backend");
  expect_refused(opdock({"--fallback", "error", "conform", "reference"}), "and --fallback");
  expect_refused(opdock({"--verbose", "ops"}), "unknown option \"--verbose\"");
  expect_refused(opdock({"run"}), "model is required; see opdock run --help");
  expect_refused(opdock({"ops", "rellu"}), "did you mean \"relu\"?");
  expect_refused(run("pair", {"--expcet", "x"}), "--expcet");
  expect_refused(run("pair", {"--expect", ""}), "the value is empty");
  expect_refused(run("pair", {"--repeat", "0"}), "a whole number of at least 1");
  expect_refused(run("pair", {"--seed", "-1"}), "a whole number of at least 0");
  expect_refused(run("pair", {"--tolerance", "nan"}), "a number of at least 0");
  expect_refused(run("pair", {"--fallback", "eror"}), "did you mean \"error\"?");
}

TEST_F(Cli, RefusesBadBackendsAndConfigs) {
  expect_refused(opdock({"ops", "--backend", "refrence"}), "did you mean \"reference\"?");
  expect_refused(opdock({"ops", "--backend", NO_PLUGIN}), "opdock_plugin_entry");
  const std::string future =
      folder_.write("a.plugin.yaml", "{name: a, library: a.so, abi: {min: 99, max: 99}}");
  expect_refused(opdock({"ops", "--backend", future}), "is for plugin ABI 99");
  expect_refused(opdock({"ops", "--config", config("backends: [reference")}), "opdock.yaml:1:");
  expect_refused(opdock({"ops", "--config", config("backend: reference")}),
                 "did you mean \"backends\"?");
}

TEST_F(Cli, RefusesBadModels) {
  const std::string bytes = read_file(fixture("weights.pt2"));
  expect_refused(opdock({"run", folder_.write("cut.pt2", bytes.substr(0, 9999))}), "cut short");
  expect_refused(opdock({"run", fixture("bert.in.safetensors")}), "this is no .pt2 model");
  expect_refused(run("missing", {}), "aten::i0, aten::lgamma, aten::special_zeta");
}

TEST_F(Cli, RefusesBadInputsAndWritesNoOutput) {
  const auto with = [&](const std::string& name, const Tensor& ids) {
    return run("weights", {"--inputs", tensors("in", {{name, ids}}), "--output", output_});
  };
  expect_refused(with("id", tensor<int64_t>({0, 1})), "give the model \"ids\" as int64[2]");
  expect_refused(with("ids", tensor<int64_t>({0})), "is int64[1], and the model takes int64[2]");
  expect_refused(with("ids", tensor<float>({0, 1})), "is float32[2], and the model takes int64[2]");
  expect_refused(with("ids", tensor<int64_t>({0, 5})), "node \"embedding\": aten::embedding: ");
  EXPECT_FALSE(std::filesystem::exists(output_));
}

TEST_F(Cli, NeverWritesOverAFileThatItReads) {
  const std::string model = folder_.write("m.pt2", read_file(fixture("pair.pt2")));
  const std::string inputs = tensors("in", {{"x", ones({3})}});
  const std::string expected = tensors("expected", {{"low", zeros({3})}});
  const std::string library = folder_.write("plain.so", read_file(PLAIN_PLUGIN));
  const std::string settings = config("backends: [./plain.so]");
  for (const std::string& file : {model, inputs, expected, settings, library}) {
    const std::string before = read_file(file);
    std::filesystem::create_symlink(file, file + ".soft");
    std::filesystem::create_hard_link(file, file + ".hard");
    for (const char* link : {"", ".soft", ".hard"}) {
      for (const std::string flag : {"--output", "--profile"}) {
        expect_refused(
            opdock({"run", model, "--inputs", inputs, "--expect", expected, "--config", settings,
                    flag, file + link}),
            std::string(flag).append(" ").append(file + link).append(" would overwrite"));
      }
    }
    EXPECT_EQ(read_file(file), before);
  }
}

TEST_F(Cli, ProfilesTheKernelsOfEveryRunAndNotItsOwn) {
  const std::string file = folder_.path() / "profile.json";
  const auto events = [&](const char* repeat) {
    EXPECT_EQ(run("resnet18", {"--profile", file, "--repeat", repeat}).status, 0);
    return json::parse(read_file(file))["traceEvents"];
  };
  const json once = events("1");
  EXPECT_EQ(once.at(0)["name"], "aten::convolution");
  EXPECT_EQ(once.at(0)["args"]["backend"], "reference");
  EXPECT_EQ(events("2").size(), 2 * once.size());

  const std::string same = folder_.path() / "." / "out.safetensors";
  expect_refused(
      run("pair", {"--inputs", tensors("in", {{"x", ones({3})}}), "--profile", output_ + "/no"}),
      "out.safetensors/no: cannot write it");
  expect_refused(run("pair", {"--output", output_, "--profile", same}),
                 "would overwrite the --output file");
  EXPECT_FALSE(std::filesystem::exists(output_));
}

TEST_F(Cli, NamesFromFilesCannotSteerTheTerminal) {
  const Outcome unknown =
      run("pair", {"--inputs", tensors("in", {{"\x1b[2J\xc2\x9b", ones({3})}})});
  expect_refused(unknown, R"(unknown input "\x1b[2J\x9b")");
  const std::string model =
      folder_.write("m.pt2", zipped(edited("pair.pt2", kProgram, "\"low\"", R"("\u001b[2J\r\n")")));
  EXPECT_THAT(opdock({"run", model}).out, HasSubstr(R"(\x1b[2J\r\n = float32[3])"));
  EXPECT_THAT(opdock({"run", model, "--json"}).out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(opdock({"plugins", "--backend", "a\x1b[2J\nb"}).out,
              AllOf(HasSubstr("\"a\\x1b[2j\n            b\""), Not(HasSubstr("\x1b"))));
}

TEST_F(Cli, RunsBertOnTheBackendThatTheConfigNames) {
  const Outcome outcome =
      opdock({"--json", "--config",
              config("\xEF\xBB\xBF"
                     "Backends: Reference\r\nfallback: ERROR\r\n"),
              "run", fixture("bert.pt2"), "--inputs", fixture("bert.in.safetensors"), "--expect",
              fixture("bert.out.safetensors"), "--repeat", "3"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.err, "");
  const json report = json::parse(outcome.out);
  EXPECT_EQ(report["backends"], json::array({"reference"}));
  EXPECT_EQ(report["outputs"][1]["name"], "pooler_output");
  EXPECT_EQ(report["outputs"][1]["shape"], json::array({2, 16}));
  EXPECT_EQ(report["matches"], true);
  EXPECT_EQ(report["runs"], 3);
  EXPECT_GT(report["median_ms"], 0);
}

TEST_F(Cli, RandomInputsFollowTheSeed) {
  EXPECT_THAT(run("bert", {"--seed", "7", "--output", output_}).err,
              HasSubstr("random ones with seed 7"));
  EXPECT_EQ(run("bert", {"--seed", "7", "--expect", output_, "--tolerance", "0"}).status, 0);
  EXPECT_EQ(run("bert", {"--expect", output_}).status, 1);
}

TEST_F(Cli, ComparesByName) {
  const std::string inputs = tensors("in", {{"x", ones({3})}});
  const auto expecting = [&](const NamedTensors& expected) {
    return run("pair", {"--inputs", inputs, "--expect", tensors("expected", expected)});
  };
  const Outcome differing = expecting({{"low", zeros({3})}, {"high", tensor<float>({2, 2.5, 2})}});
  EXPECT_EQ(differing.status, 1);
  EXPECT_THAT(differing.out,
              AllOf(HasSubstr("low matches"), HasSubstr("element [1] is 2, and 2.5 was expected")));
  EXPECT_THAT(expecting({{"low", zeros({2})}}).out,
              HasSubstr("low DIFFERS: it is float32[3], and float32[2] was expected\n"));
  const Outcome partial = expecting({{"low", zeros({3})}});
  EXPECT_EQ(partial.status, 0);
  EXPECT_THAT(partial.err, HasSubstr(R"(["high"], so they go unchecked)"));
  expect_refused(expecting({{"a", zeros({3})}}), R"(["a"], and the model's outputs are ["low", )");
  expect_refused(expecting({}), "has the tensors []");

  const Outcome single = run("dropout", {"--inputs", inputs, "--expect", inputs});
  EXPECT_EQ(single.status, 0);
  EXPECT_THAT(single.err, HasSubstr(R"(comparing the only output, "output", with "x")"));
}

TEST_F(Cli, ReportsTheFirstRunOfAModelWithState) {
  const std::string inputs = tensors("in", {{"x", ones({3})}});
  ASSERT_EQ(run("state", {"--inputs", inputs, "--repeat", "4", "--output", output_}).status, 0);
  EXPECT_THAT(elements(read_safetensors(output_).at("sum")), ElementsAre(12, 12, 12));
  EXPECT_EQ(read_safetensors(output_).at("calls").item().to_int(), 1);
}

TEST_F(Cli, CountsOnlyTheModelsFallbacksAndLetsFlagsOverrideTheFile) {
  Arguments arguments = {"run",      fixture("flatten.pt2"),
                         "--inputs", tensors("in", {{"x", ones({2, 3})}}),
                         "--config", config("{backends: [" PLAIN_PLUGIN "], fallback: error}")};
  expect_refused(opdock(arguments), "aten::mul.Tensor would fall back to \"reference\"");
  arguments.insert(arguments.end(), {"--fallback", "allow", "--repeat", "2", "--json"});
  EXPECT_EQ(json::parse(opdock(arguments).out)["fallbacks"],
            json::parse(R"([{"op": "aten::mul.Tensor", "backend": "reference", "calls": 2}])"));
  const Outcome random = opdock(
      {"run", fixture("same_example.pt2"), "--backend", PLAIN_PLUGIN, "--fallback", "error"});
  EXPECT_THAT(random.out, HasSubstr("fallbacks  none"));
}

TEST_F(Cli, ListsOperatorsWithTheirBackends) {
  const json list = json::parse(opdock({"ops", "relu", "--json", "--backend", PLAIN_PLUGIN}).out);
  EXPECT_EQ(list.at(0), json::parse(R"json({"name": "aten::relu", "kind": "kernel",
    "signature": "aten::relu(Tensor self) -> Tensor", "backends": ["plain", "reference"]})json"));
  EXPECT_EQ(json::parse(opdock({"ops", "--json"}).out).size(), all_operators().size());
}

TEST_F(Cli, ChecksAPluginAgainstTheReference) {
  const Outcome outcome = opdock({"conform", "--op", "relu", PLAIN_PLUGIN, "--seed", "3"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("aten::relu"));
  expect_refused(opdock({"conform", "refrence"}), "did you mean \"reference\"?");
}

TEST_F(Cli, ListsPluginsAndWhyTheyDoNotLoad) {
  folder_.write("vendor/a.plugin.yaml", "{name: a, library: a.so, abi: {min: 99, max: 99}}");
  const Outcome fine = opdock({"plugins", "--json", "--config",
                               config("{backends: [" PLAIN_PLUGIN "], plugin_paths: vendor}")});
  EXPECT_EQ(fine.status, 0);
  const json list = json::parse(fine.out);
  EXPECT_EQ(list.at(0)["name"], "plain");
  EXPECT_EQ(list.at(0)["in_use"], true);
  EXPECT_EQ(list.at(0)["kernels"], 2);
  EXPECT_THAT(list.at(1)["error"].get<std::string>(), HasSubstr("is for plugin ABI 99"));

  const Outcome mismatch =
      opdock({"plugins", "--config",
              config("backends: [{name: " PLAIN_PLUGIN ", options: {fault: signature}}]")});
  EXPECT_EQ(mismatch.status, 2);
  EXPECT_THAT(mismatch.out, AllOf(HasSubstr("refused"), HasSubstr("reference: loads")));
  EXPECT_THAT(mismatch.out, HasSubstr("SDK\n                plugin: (OpdockCall* call, int x)\n"));
  EXPECT_THAT(mismatch.err, HasSubstr("(OpdockCall* call, int x)"));
}

}  // namespace
}  // namespace opdock::test
