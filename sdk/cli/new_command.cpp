#include "new_command.hpp"

#include <opdock/conformance.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "json_output.hpp"
#include "terminal.hpp"

namespace opdock::cli {
namespace {

namespace fs = std::filesystem;

/// Where this program is installed. Empty if it runs from a build folder, which has no package.
fs::path package_prefix() {
  std::error_code error;
  const fs::path prefix = fs::canonical("/proc/self/exe", error).parent_path().parent_path();
  return fs::exists(prefix / "lib/cmake/opdock/opdockConfig.cmake", error) ? prefix : fs::path();
}

}  // namespace

int run_new(const ProjectOptions& options, bool json) {
  const std::vector<std::string> files = write_project(options, ".");
  if (json) {
    print_json({{"folder", options.name}, {"files", files}});
    return kDone;
  }
  const fs::path prefix = package_prefix();
  fmt::println("Made {}/ with {}.\nBuild and check it:\n", options.name, fmt::join(files, ", "));
  fmt::println("  cd {}\n  cmake -S . -B build -DCMAKE_PREFIX_PATH={}", options.name,
               prefix.empty() ? "SDK" : printable(conformance::shell_word(prefix.string())));
  fmt::println("  cmake --build build\n  ctest --test-dir build --output-on-failure");
  if (prefix.empty())
    fmt::println("\nSDK is an installed Opdock, such as build/dist after ./dev dist.");
  return kDone;
}

}  // namespace opdock::cli
