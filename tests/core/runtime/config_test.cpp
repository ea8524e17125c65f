#include <support/scratch_folder.hpp>
#include <support/tensors.hpp>

#include <algorithm>
#include <cstdlib>

namespace opdock::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

class ConfigFile : public testing::Test {
 protected:
  Config read(std::string_view text) {
    return Config::from_file(folder.write("opdock.yaml", text));
  }

  /// Everything but the origins.
  std::string meaning(std::string_view text) {
    const Config config = read(text);
    std::string all = std::to_string(static_cast<int>(config.fallback));
    for (const BackendConfig& backend : config.backends) {
      all += " " + backend.plugin + (backend.optional ? "?" : "");
      for (const auto& [name, value] : backend.options) all.append(" " + name).append("=" + value);
    }
    for (const auto& path : config.plugin_paths) all += " " + path.string();
    for (const Pin& pin : config.pins) all += " " + pin.pattern + ">" + pin.plugin;
    return all;
  }

  ScratchFolder folder;
};

constexpr std::string_view kClean = R"(backends:
  - {name: cuda, optional: true, options: {device: 0}}
  - onednn
plugin_paths: [vendor/lib]
fallback: error
ops:
  aten::_softmax: reference
)";

TEST_F(ConfigFile, ReadsEveryKey) {
  const Config config = read(kClean);
  ASSERT_EQ(config.backends.size(), 2);
  EXPECT_EQ(config.backends[0].plugin, "cuda");
  EXPECT_TRUE(config.backends[0].optional);
  EXPECT_THAT(config.backends[0].options, ElementsAre(Pair("device", "0")));
  EXPECT_THAT(config.backends[1].origin, testing::EndsWith("opdock.yaml:3:5"));
  EXPECT_THAT(config.plugin_paths, ElementsAre(folder.path() / "vendor/lib"));
  EXPECT_EQ(config.fallback, FallbackPolicy::kError);
  ASSERT_EQ(config.pins.size(), 1);
  EXPECT_EQ(config.pins[0].pattern, "aten::_softmax");
}

TEST_F(ConfigFile, MeansTheSameHoweverItWasSaved) {
  std::string crlf;
  std::string utf16 = "\xFF\xFE";
  for (const char c : kClean) {
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  const std::string clean = meaning(kClean);
  EXPECT_EQ(meaning("\xEF\xBB\xBF" + crlf), clean);
  EXPECT_EQ(meaning(utf16), clean);
  std::string cr = "# a comment\n" + std::string(kClean);
  std::ranges::replace(cr, '\n', '\r');
  EXPECT_EQ(meaning(cr), clean);
  EXPECT_EQ(meaning("---\n" + std::string(kClean) + "---\n"), clean);
  EXPECT_EQ(meaning(R"(Backends:
  - {NAME: CUDA, Optional: tRue, Options: {Device: 0}}
  - oneDNN
Plugin_Paths: vendor/lib
FALLBACK: Error
Ops: {"aten::_softmax": Reference})"),
            clean);
}

TEST_F(ConfigFile, OneItemServesForAList) {
  EXPECT_EQ(meaning("backends: reference"), meaning("backends: [reference]"));
  EXPECT_EQ(meaning("backends: {name: reference}"), meaning("backends: [reference]"));
}

TEST_F(ConfigFile, AnEmptyOneIsTheDefaults) {
  EXPECT_EQ(meaning(""), "1");
  EXPECT_EQ(meaning("# nothing yet\nbackends:\n"), "1");
}

TEST_F(ConfigFile, PathsCountFromTheFile) {
  EXPECT_EQ(read("backends: ./lib/../libAcme.so").backends[0].plugin, folder.path() / "libAcme.so");
  EXPECT_THAT(read("plugin_paths: ~/lib").plugin_paths[0].string(),
              testing::Not(testing::HasSubstr("~")));
}

TEST_F(ConfigFile, AMistakeGivesItsPlaceAndTheFix) {
  EXPECT_ERROR(
      read("\nbackend: [a]"),
      "opdock.yaml:2:1: unknown key \"backend\" in the config; did you mean \"backends\"?");
  EXPECT_ERROR(read("backends: [{name: a, threads: 2}]"), "1:22: unknown key \"threads\"");
  EXPECT_ERROR(read("backends: [{optional: true}]"), "1:12: the backend's name is missing");
  EXPECT_ERROR(read("backends: [{name: a, optional: maybe}]"), "write true or false");
  EXPECT_ERROR(read("backends: [{name: a, options: {x: [1]}}]"), "must be a single value");
  EXPECT_ERROR(read("backends: a, b"), "several backends need brackets");
  EXPECT_ERROR(read("fallback: eror"), "1:11: unknown fallback policy \"eror\"; did you mean");
  EXPECT_ERROR(read("fallback: warn\nFallback: error"), "2:1: \"Fallback\" is given twice");
  EXPECT_ERROR(read("ops:\n  *norm*: reference"), "put quotes around");
  EXPECT_ERROR(read("ops: [aten::mm]"), "ops must be a map");
  EXPECT_ERROR(read("- onednn"), "the config must be a map");
  EXPECT_ERROR(read("backends: [a\nfallback: warn"), "not valid YAML");
  EXPECT_ERROR(read("fallback: warn\n---\nbackends: a"), "a second YAML document");
  EXPECT_ERROR(read("backends: " + std::string(5000, '[')), "nested too deeply");
  EXPECT_ERROR(read(std::string(2 << 20, '#')), "over the limit of 1 MiB");
  EXPECT_ERROR(Config::from_file(folder.path() / "none.yaml"), "none.yaml: No such file");
  EXPECT_ERROR(Config::from_file(folder.path()), "Is a directory");
}

TEST_F(ConfigFile, ASelectionKeepsTheFilesOptions) {
  Config config = read(kClean);
  config.select_backends("Reference, CUDA");
  ASSERT_EQ(config.backends.size(), 2);
  EXPECT_EQ(config.backends[0].plugin, "reference");
  EXPECT_THAT(config.backends[1].options, ElementsAre(Pair("device", "0")));
  EXPECT_FALSE(config.backends[1].optional);
  EXPECT_ERROR(config.select_backends(" ,"), "empty");
}

TEST_F(ConfigFile, TheEnvironmentNamesItButTheWorkingDirectoryNever) {
  const auto in_child = [&] {
    const auto policy = [] { return static_cast<int>(Config::from_environment().fallback); };
    folder.write("opdock/config.yaml", "fallback: error");
    std::filesystem::current_path(folder.path());
    setenv("HOME", "/nonexistent", 1);
    setenv("XDG_CONFIG_HOME", ".", 1);
    const int relative = policy();
    setenv("XDG_CONFIG_HOME", folder.path().c_str(), 1);
    const int absolute = policy();
    setenv("OPDOCK_CONFIG", folder.write("named.yaml", "fallback: allow").c_str(), 1);
    std::_Exit((100 * relative) + (10 * absolute) + policy());
  };
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(120), "");
}

}  // namespace
}  // namespace opdock::test
