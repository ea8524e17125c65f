#pragma once

#include <opdock/export.hpp>

#include <filesystem>
#include <span>
#include <string_view>

namespace opdock {

/// Writes the parts to a new file and renames it over `file`, so that no reader sees half of it.
/// The messages of its errors leave the path to the caller.
OPDOCK_API void write_whole_file(const std::filesystem::path& file,
                                 std::span<const std::string_view> parts);

}  // namespace opdock
