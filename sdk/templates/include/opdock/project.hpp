// A new plugin project, from the files of sdk/templates.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace opdock {

struct ProjectOptions {
  std::string name = {};
  std::string language = {};  ///< "c" or "cpp"; empty for C++, or for C if it is a device
  bool device = false;        ///< with memory of its own, through opdock.device/1
};

/// Makes the folder `parent`/NAME, and returns the names of its files. It throws for bad options
/// and for a folder that is there and not empty, and then leaves nothing behind.
std::vector<std::string> write_project(const ProjectOptions& options,
                                       const std::filesystem::path& parent);

}  // namespace opdock
