#include <opdock/fail.hpp>
#include <opdock/manifest.hpp>
#include <opdock/yaml_file.hpp>

#include <algorithm>

#include "shared_library.hpp"

namespace opdock {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffix = ".plugin.yaml";

void add_manifests(const fs::path& folder, std::vector<FoundPlugin>& found) {
  const auto before = static_cast<std::ptrdiff_t>(found.size());
  std::error_code ignored;  // a search path need not exist on every machine
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string file = lower_case(entry.path().filename().string());
    if (file.ends_with(kSuffix)) {
      found.push_back({file.substr(0, file.size() - kSuffix.size()), entry.path()});
    }
  }
  std::ranges::sort(found.begin() + before, found.end(), {}, &FoundPlugin::manifest);
}

Manifest read_manifest(const fs::path& file) try {
  const auto fields = YamlNode::load(file).fields("a manifest", {"name", "library", "abi"});
  Manifest manifest;
  manifest.file = file;
  manifest.name = fields.at("name").text("name");
  manifest.library = fs::absolute(file).parent_path() / fields.at("library").text("library");
  const auto abi = fields.at("abi").fields("abi", {"min", "max"});
  manifest.abi_min = static_cast<uint32_t>(abi.at("min").integer("abi.min", 0, INT32_MAX));
  manifest.abi_max =
      static_cast<uint32_t>(abi.at("max").integer("abi.max", manifest.abi_min, INT32_MAX));
  return manifest;
} catch (const Error& error) {
  if (error.code() != ErrorCode::kInvalidArgument) throw;
  fail("{} (a manifest reads {{name: acme, library: libacme.so, abi: {{min: 1, max: 1}}}})",
       error.what());
}

}  // namespace

std::optional<Manifest> locate_plugin(std::string_view plugin, std::span<const fs::path> folders) {
  if (!is_plugin_path(plugin)) {
    for (const FoundPlugin& found : find_plugins(folders)) {
      if (found.name == lower_case(plugin)) return read_manifest(found.manifest);
    }
    return std::nullopt;
  }
  const std::string extension = lower_case(fs::path(plugin).extension().string());
  if (extension == ".yaml" || extension == ".yml") return read_manifest(plugin);
  Manifest bare;
  bare.library = fs::absolute(plugin);
  return bare;
}

std::vector<FoundPlugin> find_plugins(std::span<const fs::path> folders) {
  std::vector<FoundPlugin> found;
  for (const fs::path& folder : folders) add_manifests(folder, found);
  add_manifests(core_library_folder() / "opdock", found);
  return found;
}

bool is_plugin_path(std::string_view plugin) {
  return plugin.find_first_of("/.") != std::string_view::npos;
}

}  // namespace opdock
