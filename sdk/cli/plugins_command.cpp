#include "plugins_command.hpp"

#include <opdock/manifest.hpp>
#include <opdock/router.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <exception>

#include "device_output.hpp"
#include "terminal.hpp"

namespace opdock::cli {
namespace {

struct Candidate {
  std::string name;
  std::string manifest = {};
  const Backend* backend = nullptr;
  std::string error = {};  ///< why there is no backend
};

Candidate try_loading(const BackendConfig& entry, const Config& config) {
  try {
    const Backend& backend = load_backend(entry, config.plugin_paths);
    return {.name = backend.name, .backend = &backend};
  } catch (const Error& error) {
    return {.name = entry.plugin, .error = error.what()};
  }
}

/// What the config names, with its options, and then whatever else was found.
std::vector<Candidate> survey(const Config& config) {
  std::vector<BackendConfig> entries = config.backends;
  const auto add = [&](const std::string& plugin) {
    if (std::ranges::count(entries, plugin, &BackendConfig::plugin) == 0) {
      entries.push_back({plugin});
    }
  };
  for (const Pin& pin : config.pins) add(pin.plugin);
  const std::vector<FoundPlugin> found = find_plugins(config.plugin_paths);
  for (const FoundPlugin& plugin : found) add(plugin.name);

  std::vector<Candidate> candidates;
  for (const BackendConfig& entry : entries) {
    Candidate& candidate = candidates.emplace_back(try_loading(entry, config));
    const auto first = std::ranges::find(found, entry.plugin, &FoundPlugin::name);
    if (first != found.end()) candidate.manifest = first->manifest;
  }
  for (const FoundPlugin& plugin : found) {
    const FoundPlugin& first = *std::ranges::find(found, plugin.name, &FoundPlugin::name);
    if (first.manifest == plugin.manifest) continue;
    candidates.push_back({plugin.name, plugin.manifest, nullptr,
                          "hidden by " + first.manifest.string() + ", which has the same name"});
  }
  return candidates;
}

JsonOutput to_json(const Candidate& candidate, bool in_use) {
  JsonOutput item = {
      {"name", candidate.name}, {"loads", candidate.backend != nullptr}, {"in_use", in_use}};
  if (!candidate.manifest.empty()) item["manifest"] = candidate.manifest;
  if (const Backend* backend = candidate.backend) {
    item.update({{"library", backend->library.string()},
                 {"description", backend->description},
                 {"abi", backend->abi_version},
                 {"kernels", backend->kernels.size()},
                 {"refused", backend->refused},
                 {"skipped", backend->skipped},
                 {"devices", JsonOutput::array()}});
    for (const Device device : backend->devices) item["devices"].push_back(device_json(device));
  } else {
    item["error"] = candidate.error;
  }
  return item;
}

void print(const Candidate& candidate, bool in_use) {
  const auto detail = [](std::string_view label, std::string_view text) {
    // The indent keeps a plugin's own lines from passing for entries of the list.
    const std::string start = fmt::format("  {:<9} ", label);
    if (!text.empty()) fmt::println("{}{}", start, printable_lines(text, start.size()));
  };
  const Backend* backend = candidate.backend;
  if (backend == nullptr) {
    fmt::println("{}: does not load", printable(candidate.name));
    detail("manifest", candidate.manifest);
    detail("why", candidate.error);
    return;
  }
  fmt::println("{}: {}, ABI {}, {} kernels", printable(candidate.name), in_use ? "in use" : "loads",
               backend->abi_version, backend->kernels.size());
  detail("about", backend->description);
  detail("manifest", candidate.manifest);
  detail("library", backend->library.string());
  for (const Device device : backend->devices) detail("device", device_text(device));
  for (const std::string& message : backend->refused) detail("refused", message);
  detail("skipped", fmt::to_string(fmt::join(backend->skipped, ", ")));
}

}  // namespace

int run_plugins(const Config& config, bool json) {
  std::span<const Backend* const> lineup;
  std::exception_ptr failure;
  try {
    lineup = Router::get(config).backends();
  } catch (const Error&) {
    failure = std::current_exception();
  }
  JsonOutput list = JsonOutput::array();
  for (const Candidate& candidate : survey(config)) {
    const bool in_use = std::ranges::count(lineup, candidate.backend) > 0;
    if (json) {
      list.push_back(to_json(candidate, in_use));
    } else {
      print(candidate, in_use);
    }
  }
  if (json) print_json(list);
  if (failure) std::rethrow_exception(failure);
  return kDone;
}

}  // namespace opdock::cli
