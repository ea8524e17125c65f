// Shared libraries. Boost stays behind this header.
#pragma once

#include <opdock/abi.h>

#include <filesystem>

namespace opdock {

/// Maps a plugin's library for good, with its symbols local, and returns its entry.
decltype(&opdock_plugin_entry) load_entry(const std::filesystem::path& library);

/// The folder of libopdock_core.
std::filesystem::path core_library_folder();

}  // namespace opdock
