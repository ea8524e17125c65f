// From a plugin's name or path to an open backend.
#include <opdock/dispatch_key.hpp>
#include <opdock/fail.hpp>
#include <opdock/manifest.hpp>
#include <opdock/router.hpp>

#include <fmt/format.h>

#include <list>
#include <mutex>

#include "device/driver.hpp"
#include "host.hpp"
#include "prepared_cache.hpp"
#include "reach.hpp"
#include "shared_library.hpp"

namespace opdock {
namespace {

namespace fs = std::filesystem;

struct OpenBackend {
  Backend backend;
  std::map<std::string, std::string> options;
  OpdockHost host = kHostTable;
  OpdockPlugin plugin{};
  void* state = nullptr;

  void close() {
    if (plugin.close != nullptr) std::exchange(plugin.close, nullptr)(state);
  }
};

struct OpenBackends {
  std::mutex mutex;
  std::list<OpenBackend> all;
};

OpenBackends& open_backends() {
  static auto* const instance = new OpenBackends;  // never ends: routers point into it
  return *instance;
}

void check_abi(const fs::path& file, uint32_t least, uint32_t most) {
  if (least <= kHostTable.abi_max && most >= kHostTable.abi_min) return;
  fail(ErrorCode::kUnsupported, "{} is for plugin ABI {}, and this Opdock speaks ABI {}; {}",
       file.string(), least == most ? fmt::to_string(least) : fmt::format("{} to {}", least, most),
       kHostTable.abi_max,
       least > kHostTable.abi_max ? "upgrade Opdock, or rebuild the plugin against this SDK"
                                  : "rebuild the plugin against this SDK");
}

[[noreturn]] void fail_unknown(const std::string& name, std::span<const fs::path> plugin_paths) {
  std::vector<std::string> names;
  for (const FoundPlugin& found : find_plugins(plugin_paths)) names.push_back(found.name);
  std::string hint = suggest(name, names);
  // A name that is nearly another is a mistake, and not a plugin that this machine lacks.
  const bool mistyped = hint.ends_with('?');
  if (!mistyped) hint += "; for another, add its folder to plugin_paths or give its path";
  for (const fs::path& folder : plugin_paths) {
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored)) {
      hint += fmt::format(" (plugin_paths has {}, which is no folder)", folder.string());
    }
  }
  fail(mistyped ? ErrorCode::kInvalidArgument : ErrorCode::kUnavailable,
       "unknown backend \"{}\"; {}", name, hint);
}

Manifest locate(const std::string& plugin, std::span<const fs::path> plugin_paths) {
  const std::optional<Manifest> manifest = locate_plugin(plugin, plugin_paths);
  if (!manifest) fail_unknown(plugin, plugin_paths);
  if (!manifest->file.empty()) check_abi(manifest->file, manifest->abi_min, manifest->abi_max);
  return *manifest;
}

OpdockPlugin agree(const fs::path& library) {
  const OpdockPlugin* offered = load_entry(library)(&kHostTable);
  if (offered == nullptr) {
    fail("{} turned down plugin ABI {}; rebuild it against this SDK", library.string(),
         kHostTable.abi_max);
  }
  check_abi(library, offered->abi_version, offered->abi_version);
  const OpdockPlugin plugin = read_struct(*offered);
  if (plugin.name == nullptr || plugin.open == nullptr) {
    fail("{} describes itself wrongly: its OpdockPlugin must set struct_size, name and open",
         library.string());
  }
  return plugin;
}

void open_devices(OpenBackend& opening) try {
  if (opening.plugin.extension == nullptr) return;
  const void* table = opening.plugin.extension(opening.state, OPDOCK_DEVICE_EXTENSION);
  if (table == nullptr) return;
  Backend& backend = opening.backend;
  device::Driver::open(backend, *static_cast<const OpdockDevices*>(table), opening.state);
  for (const Operator* op : all_operators()) {
    const auto found = backend.kernels.find(op->index());
    if (found == backend.kernels.end()) continue;
    found->second.dtypes = dtypes_on(found->second, backend.device) & op->schema().dtypes;
  }
} catch (const Error&) {
  opening.close();
  throw;
}

void open(OpenBackend& opening) {
  Backend& backend = opening.backend;
  backend.name = opening.plugin.name;
  backend.interned_name = intern_backend_name(backend.name);
  backend.description = opening.plugin.description != nullptr ? opening.plugin.description : "";
  backend.abi_version = opening.plugin.abi_version;

  OpdockRegistrar registrar{backend, opening.options};
  if (OpdockStatus status = opening.plugin.open(&opening.host, &registrar, &opening.state)) {
    const Error error = take_error(status);
    fail(error.code(), "backend \"{}\" did not open: {}", backend.name, error.what());
  }
  if (const std::optional<Error>& error = registrar.operators.error()) {
    opening.close();
    fail(error->code(), "backend \"{}\" cannot define its operators: {}", backend.name,
         error->what());
  }
  for (const auto& [name, value] : opening.options) {
    if (registrar.asked_for.contains(name)) continue;
    opening.close();
    const std::vector<std::string> known(registrar.asked_for.begin(), registrar.asked_for.end());
    fail("backend \"{}\" has no option \"{}\"; {}", backend.name, name, suggest(name, known));
  }
  for (auto& [index, kernel] : backend.kernels) {
    kernel.call.host = &opening.host;
    kernel.call.state = opening.state;
  }
  open_devices(opening);
  registrar.operators.keep();  // last, since a failure above must take them back
}

void check_name(const Manifest& manifest, const char* name) {
  if (manifest.name.empty() || lower_case(manifest.name) == lower_case(name)) return;
  fail("the manifest of \"{}\" leads to {}, which is the plugin \"{}\"; correct the manifest",
       manifest.name, manifest.library.string(), name);
}

}  // namespace

const Backend& load_backend(const BackendConfig& config, std::span<const fs::path> plugin_paths) {
  const Manifest manifest = locate(config.plugin, plugin_paths);
  std::error_code unresolved;
  fs::path library = fs::canonical(manifest.library, unresolved);
  if (unresolved) library = manifest.library;

  OpenBackends& backends = open_backends();
  const std::scoped_lock lock(backends.mutex);
  const OpdockPlugin plugin = agree(library);
  check_name(manifest, plugin.name);
  for (const OpenBackend& old : backends.all) {
    if (old.backend.library == library && old.options == config.options) return old.backend;
  }
  std::list<OpenBackend> fresh(1);
  fresh.front().backend.library = library;
  fresh.front().options = config.options;
  fresh.front().plugin = plugin;
  open(fresh.front());
  backends.all.splice(backends.all.begin(), fresh);
  return backends.all.front().backend;
}

void shutdown() {
  Router::retire_all();
  const std::scoped_lock lock(open_backends().mutex);
  device::Driver::close_all();
  PreparedCache::instance().clear();
  for (OpenBackend& open : open_backends().all) open.close();
}

}  // namespace opdock
