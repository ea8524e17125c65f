#include <opdock/fail.hpp>

#include <cstdio>
#include <fstream>
#include <sstream>

#include "emit.hpp"
#include "plugin/emit_plugin.hpp"
#include "selection.hpp"

namespace opdock::codegen {
namespace {

namespace fs = std::filesystem;

/// Leaves a file that would not change alone, so that what depends on it is not built again.
void write(const fs::path& file, const std::string& text) {
  std::ostringstream old;
  old << std::ifstream(file, std::ios::binary).rdbuf();
  if (old.view() == text) return;
  fs::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << text << std::flush)) {
    fail("cannot write {}", file.string());
  }
}

void generate(const Library& library, const fs::path& folder) {
  const fs::path host = folder / "host" / library.prefix;
  write(host / "ops.hpp", emit_api(library));
  write(host / "decompositions.hpp", emit_decompositions(library));
  write(folder / "schemas.cpp", emit_schemas(library));
  write(folder / "derivatives.cpp", emit_derivatives(library));
  for (const Family& family : library.families) {
    write(folder / "calls" / (family.name + ".cpp"), emit_calls(library, family));
  }
  const fs::path plugin = folder / "plugin" / library.prefix;
  write(plugin / "kernels.h", emit_c_kernels(library));
  write(plugin / "plugin" / "operators.hpp", emit_plugin_operators(library));
  write(plugin / "plugin" / "pointwise.inc", emit_pointwise_list(library));
  write(folder / "conformance_table.cpp", emit_conformance(library));
  write(folder / "operators.md", emit_page(library));
}

}  // namespace
}  // namespace opdock::codegen

int main(int argc, char** argv) try {
  using namespace opdock::codegen;
  if (argc > 5 && std::string_view(argv[1]) == "--plugin") {
    for (const auto& [file, text] :
         emit_plugin_headers(argv[2], argv[4], {argv + 5, argv + argc})) {
      write(argv[3] / file, text);
    }
    return 0;
  }
  const char* only = argc > 2 && std::string_view(argv[1]) == "--only" ? argv[2] : nullptr;
  const int first = only != nullptr ? 3 : 1;
  if (argc < first + 3 || std::string_view(argv[1]) == "--plugin") {
    opdock::fail(
        "usage: opdock-codegen [--only LIST] PREFIX FOLDER SCHEMA.yaml...\n"
        "       opdock-codegen --plugin NAME FOLDER OPDOCK_SCHEMAS SCHEMA.yaml...");
  }
  Library library = read_library(argv[first], {argv + first + 2, argv + argc});
  if (only != nullptr) select_operators(library, only);
  generate(library, argv[first + 1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
