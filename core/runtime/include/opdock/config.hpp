#pragma once

#include <opdock/export.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace opdock {

/// What happens when a call goes past the backend that should have served it. It is always counted.
enum class FallbackPolicy : uint8_t { kAllow, kWarn, kError };

/// In any letter case. Throws for anything but allow, warn and error.
OPDOCK_API FallbackPolicy parse_fallback_policy(std::string_view text);

struct BackendConfig {
  /// A name, or the path of a library or a manifest.
  std::string plugin = {};
  /// Left out, with no error, if it cannot load.
  bool optional = false;
  /// Names are in lower case.
  std::map<std::string, std::string> options = {};
  /// Where it was written, to start error messages: "opdock.yaml:3:5". May be empty.
  std::string origin = {};
};

/// Sends the operators that match a pattern to one backend.
struct Pin {
  std::string pattern = {};
  std::string plugin = {};
  std::string origin = {};
};

struct OPDOCK_API Config {
  /// In order of preference. `reference` follows them, named or not. With none, `onednn` goes first
  /// if it is installed.
  std::vector<BackendConfig> backends = {};
  /// Folders to search for manifests, before the built-in one.
  std::vector<std::filesystem::path> plugin_paths = {};
  FallbackPolicy fallback = FallbackPolicy::kWarn;
  std::vector<Pin> pins = {};
  /// The backends that `select_backends` replaced. A pin to one still gets its settings.
  std::vector<BackendConfig> replaced = {};

  static Config from_file(const std::filesystem::path& file);
  /// The file that OPDOCK_CONFIG names, else opdock/config.yaml in the XDG config folder, else the
  /// defaults.
  static Config from_environment();

  /// Replaces the backends with a list such as "onednn,reference". One that was there before keeps
  /// its options.
  void select_backends(std::string_view list);
};

}  // namespace opdock
