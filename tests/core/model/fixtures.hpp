// The exports of tests/fixtures, and copies of them with one thing changed.
#pragma once

#include <support/scratch_folder.hpp>

#include <map>
#include <string>

namespace opdock::test {

/// The path of a file in tests/fixtures/models.
std::string fixture(const std::string& name);

/// A zip file's entries, by their names without the root folder.
using Entries = std::map<std::string, std::string>;

inline constexpr const char* kProgram = "models/model.json";
inline constexpr const char* kWeightTable = "data/weights/model_weights_config.json";

Entries entries_of(const std::string& model);

struct ZipOptions {
  std::string root = "archive/";
  bool deflated = false;
  bool zip64 = false;
};

/// Its entries are not aligned.
std::string zipped(const Entries& entries, const ZipOptions& options = {});

/// The entries of a fixture, with each `from` in one of them replaced. Throws if there is none.
Entries edited(const std::string& model, const std::string& entry, std::string_view from,
               std::string_view to);

}  // namespace opdock::test
