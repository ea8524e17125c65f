#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace opdock::conformance {

/// What a shared library shows the dynamic loader.
struct Linkage {
  std::vector<std::string> exported;
  std::vector<std::string> needed;

  /// Both lists are empty if the file has been stripped of its section headers.
  static Linkage read(const std::filesystem::path& library);
};

}  // namespace opdock::conformance
