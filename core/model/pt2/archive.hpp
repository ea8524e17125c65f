#pragma once

#include "pt2/zip.hpp"

namespace opdock::pt2 {

/// One program of a .pt2 file in the layout of PyTorch 2.9 and newer.
class Archive {
 public:
  /// Throws, naming what the file is instead. `program` may be empty if the file has only one.
  Archive(const std::filesystem::path& file, std::string_view program);

  /// The program's JSON, without the stack traces and such that make up half of it.
  std::string program_json() const;

  /// `group` is "weights" or "constants". Empty if the archive has no such table.
  std::optional<std::string> payload_table(std::string_view group) const;
  SharedBytes payload(std::string_view group, std::string_view name) const;

 private:
  bool has(const std::string& name) const { return zip_.entries().contains(root_ + name); }
  void check_markers() const;
  std::string choose_program(std::string_view wanted) const;
  std::string table_name(std::string_view group) const;

  Zip zip_;
  std::string root_;  ///< with its slash
  std::string program_;
};

}  // namespace opdock::pt2
