#include <opdock/manifest.hpp>

#include <support/scratch_folder.hpp>
#include <support/tensors.hpp>

#include <dlfcn.h>

namespace opdock::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const fs::path kPlugins = TEST_PLUGINS;

OPDOCK_IMMORTAL const Backend& load(const std::string& plugin, const std::string& fault = "") {
  BackendConfig config{.plugin = plugin};
  if (!fault.empty()) config.options["fault"] = fault;
  return load_backend(config, {&kPlugins, 1});
}

TEST(Loader, ANameAManifestAndALibraryGiveOneBackend) {
  const Backend& backend = load("PLAIN");
  EXPECT_EQ(backend.name, "plain");
  EXPECT_EQ(backend.abi_version, OPDOCK_ABI_VERSION);
  EXPECT_EQ(&load(kPlugins / "plain.plugin.yaml"), &backend);
  EXPECT_EQ(&load(kPlugins / "libplain.so"), &backend);
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "opdock_plugin_entry"), nullptr);
}

TEST(Loader, TakesSmallerAndLargerStructsAndSkipsUnknownDtypes) {
  const Backend& backend = load("plain");
  ASSERT_EQ(backend.kernels.size(), 2);
  EXPECT_EQ(backend.kernel(ops::aten::add_Tensor)->accepts, nullptr);
  EXPECT_EQ(backend.kernel(ops::aten::relu)->dtypes, DTypeSet(kFloat32));
}

TEST(Loader, SkipsAKernelForAnOperatorThatItLacks) {
  const Backend& backend = load("plain", "unknown");
  EXPECT_THAT(backend.skipped, ElementsAre("aten::of_the_future"));
  EXPECT_TRUE(backend.refused.empty());
}

TEST(Loader, RefusesOnlyTheKernelWhoseSignatureDiffers) {
  const Backend& backend = load("plain", "signature");
  EXPECT_EQ(backend.kernel(ops::aten::relu), nullptr);
  EXPECT_NE(backend.kernel(ops::aten::add_Tensor), nullptr);
  EXPECT_THAT(backend.refused,
              ElementsAre(AllOf(HasSubstr("aten::relu"), HasSubstr("rebuild"),
                                HasSubstr("plugin: (OpdockCall* call, int x)"),
                                HasSubstr("host:   (OpdockCall* call, const OpdockTensor* self"))));
}

TEST(Loader, RefusesAKernelThatIsFilledInWrongly) {
  EXPECT_THAT(load("plain", "unnamed").refused, ElementsAre(HasSubstr("names no operator")));
  EXPECT_THAT(load("plain", "no_function").refused, ElementsAre(HasSubstr("exactly one")));
  EXPECT_THAT(load("plain", "no_dtypes").refused, ElementsAre(HasSubstr("list its dtypes")));
  EXPECT_THAT(load("plain", "twice").refused, ElementsAre(HasSubstr("added twice")));
}

TEST(Loader, AFailedOpenLeavesNothingBehind) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_ERROR(load("plain", "driver"), "backend \"plain\" did not open: no driver was found");
  }
}

TEST(Loader, AnOptionThatNobodyReadsIsAnError) {
  EXPECT_ERROR(load_backend({.plugin = kPlugins / "libplain.so", .options = {{"falt", "x"}}}),
               "no option \"falt\"; did you mean \"fault\"?");
}

TEST(Loader, SaysWhyAFileDoesNotLoad) {
  const ScratchFolder folder;
  const std::string library = read_file(kPlugins / "libplain.so");
  EXPECT_ERROR(load("plian"), "unknown backend \"plian\"; did you mean \"plain\"?");
  EXPECT_ERROR(load("something_else"), "add its folder to plugin_paths");
  EXPECT_ERROR(load(folder.path() / "none.so"), "there is no library file");
  EXPECT_ERROR(load(folder.path()), "is a folder");
  EXPECT_ERROR(load(folder.write("text.so", "hello")), "is not a shared library");
  EXPECT_ERROR(load(folder.write("empty.so", "")), "is not a shared library");
  EXPECT_ERROR(load(folder.write("cut.so", library.substr(0, 5000))), "is cut short");
  EXPECT_ERROR(load("no_entry"), "is not an Opdock plugin");
  EXPECT_ERROR(load("unlinked"), "undefined symbol: opdock_test_missing_symbol");
  EXPECT_ERROR(load("future_abi"), "is for plugin ABI 99, and this Opdock speaks ABI 1; upgrade");
}

TEST(Loader, ChecksAManifestBeforeItRunsAnyCode) {
  const ScratchFolder folder;
  const auto with = [&](const std::string& text) { load(folder.write("a.plugin.yaml", text)); };
  const std::string plain = "library: " + (kPlugins / "libplain.so").string() + "\n";
  EXPECT_ERROR(with("name: a\nlibrary: none.so\nabi: {min: 2, max: 3}"), "plugin ABI 2 to 3");
  EXPECT_ERROR(with("name: a\nlibrary: none.so\nabi: {min: 1, max: 0}"), "3:20: abi.max is \"0\"");
  EXPECT_ERROR(with("name: a\nabi: {min: 1, max: 1}"), "library is missing");
  EXPECT_ERROR(with("name: a\nlibary: x"), "did you mean \"library\"?");
  EXPECT_ERROR(with(plain + "name: a\nabi: {min: 1, max: 1}"), "which is the plugin \"plain\"");
  EXPECT_NO_THROW(with("\xEF\xBB\xBF" + plain + "Name: Plain\r\nABI: {Min: 1, Max: 5}\r\n"));
}

TEST(Loader, AnEmptySearchPathIsNotTheWorkingDirectory) {
  const fs::path before = fs::current_path();
  fs::current_path(kPlugins);
  const fs::path empty;
  EXPECT_ERROR(load_backend({.plugin = "plain"}, {&empty, 1}), "unknown backend");
  fs::current_path(before);
}

#ifdef __x86_64__
TEST(Loader, UndoesAPluginsFlushToZero) {
  load("flushing");
  const volatile float tiny = 0x1p-126F;
  EXPECT_EQ(std::bit_cast<uint32_t>(tiny / 2), 0x00400000U);
}
#endif

}  // namespace
}  // namespace opdock::test
