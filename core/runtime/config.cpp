#include <opdock/config.hpp>
#include <opdock/fail.hpp>
#include <opdock/manifest.hpp>
#include <opdock/yaml_file.hpp>

#include <algorithm>
#include <cstdlib>
#include <ranges>

namespace opdock {
namespace {

namespace fs = std::filesystem;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// A path in a config is relative to the config, never to the working directory.
std::string path_from(const YamlNode& node, const std::string& path) {
  if (path.starts_with("~/")) return std::string(environment("HOME")) + path.substr(1);
  return (fs::absolute(node.file()).parent_path() / path).lexically_normal().string();
}

std::string read_plugin(const YamlNode& node) {
  const std::string plugin = node.text("the backend's name");
  if (is_plugin_path(plugin)) return path_from(node, plugin);
  if (plugin.find(',') != std::string::npos) {
    node.fail("several backends need brackets, as in [onednn, reference]");
  }
  return lower_case(plugin);
}

BackendConfig read_backend(const YamlNode& node) {
  if (!node.is_map()) return {.plugin = read_plugin(node), .origin = node.origin()};
  const auto fields = node.fields("a backend, whose own settings go under `options`",
                                  {"name", "optional", "options"});
  BackendConfig backend{.plugin = read_plugin(fields.at("name")),
                        .origin = fields.at("name").origin()};
  if (fields.at("optional")) backend.optional = fields.at("optional").flag("optional");
  for (const auto& [key, value] : fields.at("options").entries("options")) {
    const std::string name = lower_case(key.text("a key"));
    backend.options[name] = value.text("the value of " + name);
  }
  return backend;
}

}  // namespace

FallbackPolicy parse_fallback_policy(std::string_view text) {
  const std::string names[] = {"allow", "warn", "error"};
  const auto* found = std::ranges::find(names, lower_case(text));
  if (found == std::end(names)) {
    fail("unknown fallback policy \"{}\"; {}", text, suggest(text, names));
  }
  return static_cast<FallbackPolicy>(found - names);
}

Config Config::from_file(const fs::path& file) {
  const auto fields =
      YamlNode::load(file).fields("the config", {"backends", "plugin_paths", "fallback", "ops"});
  Config config;
  for (const YamlNode& node : fields.at("backends").items()) {
    config.backends.push_back(read_backend(node));
  }
  for (const YamlNode& node : fields.at("plugin_paths").items()) {
    config.plugin_paths.emplace_back(path_from(node, node.text("a plugin path")));
  }
  if (const YamlNode& node = fields.at("fallback")) {
    const std::string policy = node.text("fallback");
    try {
      config.fallback = parse_fallback_policy(policy);
    } catch (const Error& error) {
      node.fail(error.what());
    }
  }
  for (const auto& [op, plugin] : fields.at("ops").entries("ops")) {
    config.pins.push_back({op.text("an operator"), read_plugin(plugin), op.origin()});
  }
  return config;
}

Config Config::from_environment() {
  if (const fs::path named = environment("OPDOCK_CONFIG"); !named.empty()) {
    std::error_code ignored;
    if (fs::exists(named, ignored)) return from_file(named);
    fail(ErrorCode::kUnavailable,
         "OPDOCK_CONFIG names {}, and there is no such config file; correct or unset it",
         named.string());
  }
  // A relative folder would lead into the working directory.
  fs::path folder = environment("XDG_CONFIG_HOME");
  if (!folder.is_absolute()) folder = fs::path(environment("HOME")) / ".config";
  const fs::path file = folder / "opdock" / "config.yaml";
  std::error_code ignored;
  return file.is_absolute() && fs::exists(file, ignored) ? from_file(file) : Config{};
}

void Config::select_backends(std::string_view list) {
  std::vector<BackendConfig> selected;
  for (const auto part : std::views::split(list, ',')) {
    std::string plugin(part.begin(), part.end());
    plugin.erase(0, plugin.find_first_not_of(' ')).erase(plugin.find_last_not_of(' ') + 1);
    if (plugin.empty()) continue;
    if (!is_plugin_path(plugin)) plugin = lower_case(plugin);
    const auto old = std::ranges::find(backends, plugin, &BackendConfig::plugin);
    selected.push_back(old != backends.end() ? *old : BackendConfig{.plugin = plugin});
    selected.back().optional = false;
  }
  if (selected.empty()) fail("the list of backends is empty; write one like onednn,reference");
  replaced.insert(replaced.begin(), backends.begin(), backends.end());
  backends = std::move(selected);
}

}  // namespace opdock
