// Finding plugins without running their code.
#pragma once

#include <opdock/export.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opdock {

/// A file NAME.plugin.yaml.
struct Manifest {
  std::string name;
  std::filesystem::path library;  ///< absolute
  uint32_t abi_min = 0;
  uint32_t abi_max = 0;
  std::filesystem::path file;  ///< the manifest itself
};

/// What a name or a path leads to, or nothing for an unknown name. For a library that is given
/// without its manifest, only `library` is set.
OPDOCK_API std::optional<Manifest> locate_plugin(std::string_view plugin,
                                                 std::span<const std::filesystem::path> folders);

struct FoundPlugin {
  std::string name;  ///< from the file's name, in lower case
  std::filesystem::path manifest;
};

/// The manifests in these folders and then in the built-in one. Of two with one name, the first is
/// the one that the name means.
OPDOCK_API std::vector<FoundPlugin> find_plugins(std::span<const std::filesystem::path> folders);

/// Whether a config or a command means a file by this, and not a name.
OPDOCK_API bool is_plugin_path(std::string_view plugin);

}  // namespace opdock
