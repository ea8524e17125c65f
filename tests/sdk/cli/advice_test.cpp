// `explain`, `bench` and `new`.
#include "cli_fixture.hpp"

namespace opdock::test {
namespace {

using testing::Contains;

class Advice : public Cli {
 protected:
  json result_of(Arguments arguments, int status = 0) const {
    arguments.emplace_back("--json");
    const Outcome outcome = opdock(arguments);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    return json::parse(outcome.out);
  }

  /// The first item of a list that is about `op`, or null.
  static json about(const json& list, const std::string& op) {
    for (const json& item : list) {
      if (item["op"] == op) return item;
    }
    return nullptr;
  }
};

TEST_F(Advice, ExplainRanksThePrimitiveThatAModelWaitsFor) {
  const json report = result_of({"explain", fixture("resnet18.pt2"), "--backend", PLAIN_PLUGIN});
  const json heaviest = report["operators"].at(0);
  EXPECT_EQ(heaviest["op"], "aten::convolution");
  EXPECT_EQ(heaviest["way"], "fallback");
  EXPECT_EQ(heaviest["backend"], "reference");
  EXPECT_EQ(heaviest["calls"], 21);
  EXPECT_EQ(heaviest["missing"], json::array({"aten::bmm"}));
  EXPECT_EQ(about(report["operators"], "aten::relu")["way"], "kernel");
  EXPECT_EQ(report["next"].at(0)["op"], "aten::bmm");
  EXPECT_THAT(report["next"][0]["needed_by"].get<Arguments>(), Contains("aten::linear"));
  EXPECT_TRUE(about(report["next"], "aten::relu").is_null());
}

TEST_F(Advice, ExplainForetellsTheFallbacksOfARun) {
  const Arguments rest = {
      fixture("bert.pt2"), "--config",
      config("{backends: [{name: sim, options: {without: 'aten::erf'}}], fallback: allow}")};
  json foretold = json::array();
  const json report = result_of({"explain", rest[0], rest[1], rest[2]});
  for (const json& item : report["operators"]) {
    if (item["way"] != "fallback") continue;
    foretold.push_back(
        {{"op", item["op"]}, {"backend", item["backend"]}, {"calls", item["calls"]}});
  }
  EXPECT_FALSE(foretold.empty());
  EXPECT_EQ(result_of({"run", rest[0], rest[1], rest[2]})["fallbacks"], foretold);
  EXPECT_EQ(report["device"], "sim:0");
  EXPECT_EQ(report["next"].at(0)["op"], "aten::erf");
}

#ifdef WITH_ONEDNN
TEST_F(Advice, ExplainKeepsACompositeThatAKernelTakesWhole) {
  const auto served = [&](const std::string& backend) {
    return result_of({"explain", fixture("bert.pt2"), "--backend", backend})["operators"];
  };
  EXPECT_EQ(about(served("onednn"), "aten::layer_norm")["way"], "kernel");
  EXPECT_TRUE(about(served("onednn"), "aten::native_layer_norm").is_null());
  EXPECT_EQ(about(served("sim"), "aten::native_layer_norm")["way"], "decomposed");
}
#endif

TEST_F(Advice, ExplainGivesReasonsByDtype) {
  const std::string file = config("{backends: [" ERRING_PLUGIN "], ops: {exp: reference}}");
  EXPECT_THAT(opdock({"explain", "bmm", "--config", file}).out,
              AllOf(HasSubstr("aten::bmm: kernel on erring, in float32\n"),
                    HasSubstr("aten::bmm: fallback to reference, in "),
                    HasSubstr("erring has a kernel only for float32")));
  EXPECT_THAT(opdock({"explain", "exp", "--config", file}).out,
              AllOf(HasSubstr("the config pins it to reference"), Not(HasSubstr("worth writing"))));
  EXPECT_THAT(opdock({"explain", "permute"}).out, HasSubstr("aten::permute: view\n"));
  expect_refused(opdock({"explain", "rellu"}), "did you mean \"relu\"?");
  expect_refused(opdock({"explain", fixture("missing.pt2")}), "aten::i0, aten::lgamma");
}

TEST_F(Advice, BenchNeverTimesAFallback) {
  const json report = result_of({"bench", ERRING_PLUGIN, "--against", PLAIN_PLUGIN, "--op", "relu",
                                 "--op", "mm", "--op", "exp"});
  const json relu = about(report["calls"], "aten::relu");
  EXPECT_EQ(relu["plugin"]["way"], "native");
  EXPECT_DOUBLE_EQ(relu["speedup"].get<double>(),
                   relu["against"]["us"].get<double>() / relu["plugin"]["us"].get<double>());
  const json mm = about(report["calls"], "aten::mm");
  EXPECT_EQ(mm["plugin"]["way"], "decomposed");
  EXPECT_EQ(mm["against"]["way"], "unsupported");
  EXPECT_FALSE(mm["against"].contains("us") || mm.contains("speedup"));
  EXPECT_EQ(report["unsupported"], json::array({"aten::exp"}));
  EXPECT_EQ(result_of({"bench", ERRING_PLUGIN, "--op", "exp"}, 1)["calls"], json::array());
}

TEST_F(Advice, BenchWaitsForTheDevice) {
  // Only a wait makes this device run its work, and so find the error.
  const std::string file = config("backends: [{name: sim, options: {lazy: true, fail_kernel: 1}}]");
  const json calls = result_of({"bench", "sim", "--op", "exp", "--config", file}, 1)["calls"];
  EXPECT_EQ(calls.at(0)["plugin"]["way"], "failed");
  EXPECT_EQ(calls.at(1)["plugin"]["way"], "native");
}

TEST_F(Advice, BenchRefusesBadUsage) {
  expect_refused(opdock({"bench", "reference", "--backend", "sim"}), "use --against");
  expect_refused(opdock({"bench", "reference", "--against", "refrence"}), "did you mean");
  expect_refused(opdock({"bench", "reference", "--op", "permute"}), "has no kernel to time");
}

class New : public Cli {
 protected:
  void SetUp() override { std::filesystem::current_path(folder_.path()); }
  void TearDown() override { std::filesystem::current_path(outer_); }

  const std::filesystem::path outer_ = std::filesystem::current_path();
};

TEST_F(New, RefusesBadNamesAndLeavesNothing) {
  for (const std::string& name :
       Arguments{"../up", "a/b", "9lives", "a b", "a.b", "é", "a;b", std::string(65, 'a')}) {
    expect_refused(opdock({"new", name}), "cannot name a plugin");
  }
  expect_refused(opdock({"new", "Reference"}), "comes with Opdock");
  expect_refused(opdock({"new", "null"}), "choose another name");
  expect_refused(opdock({"new", "acme", "--lang", "rust"}), "give c or cpp");
  expect_refused(opdock({"new", "acme", "--lang", "cpp", "--device"}), "--lang c");
  EXPECT_FALSE(std::filesystem::exists("acme"));
}

TEST_F(New, OverwritesNothing) {
  const std::string own = folder_.write("taken/plugin.cpp", "mine");
  folder_.write("file", "mine");
  std::filesystem::create_symlink("nowhere", "link");
  for (const char* name : {"taken", "file", "link"}) {
    expect_refused(opdock({"new", name}), "is there already");
  }
  EXPECT_EQ(read_file(own), "mine");

  std::filesystem::create_directory("empty");
  const json made = json::parse(opdock({"new", "empty", "--lang", "C", "--json"}).out);
  EXPECT_THAT(made["files"].get<Arguments>(),
              ElementsAre(".gitignore", "CMakeLists.txt", "README.md", "expected_failures.yaml",
                          "opdock.yaml", "plugin.c"));
  for (const std::string file : made["files"]) {
    EXPECT_THAT(read_file("empty/" + file), AllOf(Not(HasSubstr("acme")), Not(HasSubstr("@"))));
  }
}

}  // namespace
}  // namespace opdock::test
