#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace opdock {

/// A whole file in memory, read as it is touched. Writes stay in this mapping and never reach the
/// file.
class MappedFile {
 public:
  /// The messages of its errors leave the path to the caller.
  explicit MappedFile(const std::filesystem::path& file);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<char> bytes() const { return bytes_; }
  std::string_view text() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::span<char> bytes_;
};

}  // namespace opdock
