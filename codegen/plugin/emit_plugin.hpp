#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace opdock::codegen {

/// The headers for a plugin's own operators, by their paths below the output folder. `builtin` is
/// the folder of Opdock's schemas, whose operators the plugin's may call.
std::map<std::filesystem::path, std::string> emit_plugin_headers(
    const std::string& plugin, const std::filesystem::path& builtin,
    const std::vector<std::string>& files);

}  // namespace opdock::codegen
